// What the kernel is allowed to keep, with each event and invalidation held back until the test lets it go.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fusefs/tree/limits.h"
#include "fusefs/vfs/limits.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

class CachedNames : public testing::Test {
 protected:
  static fs::path in(const fs::path& directory, std::uint64_t number) {
    return directory / nth_id(number).file_name();
  }
  void take_out_of_view(std::uint64_t number) {
    pages.put(nth_id(number), record_text(nth_id(number), R"({"a":2})"));
  }
  int stat_error(const fs::path& path) {
    return errno_of([&] { kernel.stat(path); });
  }
  void pass_time(Duration time) {
    kernel.os().advance_wall_time(time);
    kernel.pass_time(time);
  }
  std::size_t nodes() { return kernel.volume().kernel.nodes.size(); }

  TempDir work;
  OutsideWriter pages{work / "root/pages"};
  FakeKernel kernel{work / "root"};
  const fs::path view = "pages/.by/a/1";
};

TEST_F(CachedNames, AListingGivesNodesOnlyOnceLookupsFollowIt) {
  pages.fill(300);
  const auto directory = kernel.open_directory("pages", O_RDONLY);
  const std::size_t before = nodes();
  kernel.os().take_count(OsCall::kStat);
  auto reply = kernel.list(directory, Cookie::kStart, 100);
  reply = kernel.list(directory, reply.back().next, 100);
  EXPECT_EQ(nodes(), before);
  EXPECT_EQ(kernel.os().take_count(OsCall::kStat), 0);

  for (const auto& entry : reply) kernel.stat("pages/" + entry.name);
  reply = kernel.list(directory, reply.back().next, 100);
  kernel.os().take_count(OsCall::kStat);
  for (const auto& entry : reply) kernel.stat("pages/" + entry.name);
  EXPECT_EQ(kernel.os().take_count(OsCall::kStat), 0);
}

TEST_F(CachedNames, ARewriteInPlaceShowsWhicheverWayTheRecordWasFirstRead) {
  pages.fill(2);
  kernel.stat(in("pages", 0));
  write_file(pages.path_of(nth_id(0)), "x");
  kernel.settle();
  EXPECT_EQ(kernel.stat(in("pages", 0)).size, 1);

  EXPECT_EQ(kernel.read_whole(view / ".count"), "1\n");
  write_file(pages.path_of(nth_id(1)), record_text(nth_id(1), R"({"a":2})"));
  kernel.settle();
  EXPECT_EQ(kernel.read_whole(view / ".count"), "0\n");
}

TEST_F(CachedNames, ARepeatedOpenReadsNothingButSeesAWriteThatRaisesNoEvent) {
  pages.fill(1);
  fs::create_hard_link(pages.path_of(nth_id(0)), work / "link");
  kernel.read_whole(in("pages", 0));
  kernel.os().take_count(OsCall::kOpen);
  EXPECT_EQ(kernel.read_whole(in("pages", 0)), record_text(nth_id(0)));
  EXPECT_EQ(kernel.os().take_count(OsCall::kOpen), 0);
  write_file(work / "link", "x");
  EXPECT_EQ(kernel.read_whole(in("pages", 0)), "x");
}

TEST_F(CachedNames, ARepeatedOpenSeesAnAppendToALogOrQueueAheadOfItsEvent) {
  const OutsideLog log(work / "root/log");
  const auto put = [&](const std::string& data) {
    log.put(nth_id(0), data);
    queue_event(work / "root/jobs", "enqueue", nth_id(0), R"(,"payload":)" + data);
  };
  put(R"({"old":1})");
  FakeKernel reader(work / "root");
  const Names directories{"log", "log/.pretty", "log/.first/1", "jobs/pending", "jobs/pending/.pretty"};
  for (const std::string& directory : directories) {
    reader.read_whole(in(directory, 0));
    put(fmt::format(R"({{"{}":1}})", directory));
    EXPECT_THAT(reader.read_whole(in(directory, 0)), testing::HasSubstr('"' + directory + '"'));
  }
}

TEST_F(CachedNames, WhenPollingAnOpenSeesARewriteThatKeepsTheSizeAndTheMtime) {
  pages.fill(1);
  FakeKernel polling(work / "root", {.mode = WatchMode::kPoll});
  polling.os().advance_wall_time(std::chrono::minutes(1));  // Or the version would be too young to share.
  const fs::path file = pages.path_of(nth_id(0));
  const auto ctime = [&] { return output_of("stat -c %z " + word(file)); };
  const std::string before = ctime();
  const auto mtime = fs::last_write_time(file);
  for (const char* directory : {"pages", "pages/.pretty"}) polling.read_whole(in(directory, 0));
  write_file(file, record_text(nth_id(0), R"({"z":1})"));
  ASSERT_TRUE(eventually([&] {
    fs::last_write_time(file, mtime);
    return ctime() != before;
  }));
  for (const char* directory : {"pages/.pretty", "pages"})
    EXPECT_THAT(polling.read_whole(in(directory, 0)), testing::HasSubstr(R"("z")"));
}

TEST_F(CachedNames, AChangeTakesTheNameOutOfEveryViewThatHasIt) {
  pages.fill(3);
  const fs::path field = fs::path("pages/.field/a") / Presentation::of_field("a").file_name(nth_id(1));
  for (const fs::path& path : {in(view, 1), in(view / ".pretty", 1), field}) kernel.stat(path);
  pages.put(nth_id(1), record_text(nth_id(1), R"({"b":1})"));
  for (const fs::path& path : {in(view, 1), in(view / ".pretty", 1), field})
    EXPECT_EQ(stat_error(path), 0) << "cached";
  kernel.settle();
  for (const fs::path& path : {in(view, 1), in(view / ".pretty", 1), field})
    EXPECT_EQ(stat_error(path), ENOENT) << path;
}

TEST_F(CachedNames, ARecordThatLeavesAViewInMidListingIsNotKept) {
  pages.fill(5);
  const auto directory = kernel.open_directory(view);
  take_out_of_view(2);
  kernel.settle();
  kernel.list(directory, Cookie::kStart, 100);
  EXPECT_EQ(stat_error(in(view, 2)), ENOENT);
}

TEST_F(CachedNames, ARecordThatLeavesAViewInMidLookupIsNotKept) {
  pages.fill(1);
  kernel.os().stop_at(Point::kRecordFound, [&] {
    take_out_of_view(0);
    kernel.handle_events();
  });
  kernel.stat(in(view, 0));
  kernel.settle();
  EXPECT_EQ(stat_error(in(view, 0)), ENOENT);
}

TEST_F(CachedNames, ANameThatIsYetToBeDroppedNeitherOpensNorRemovesNorMovesItsRecord) {
  pages.fill(1);
  kernel.stat(in(view, 0));
  take_out_of_view(0);
  const NodeId directory = kernel.resolve(view);
  const std::string name = nth_id(0).file_name();
  Filesystem& filesystem = kernel.filesystem();
  EXPECT_EQ(errno_of([&] { filesystem.remove_file(kernel.caller(), directory, name); }), ENOENT);
  EXPECT_EQ(errno_of([&] { filesystem.rename(kernel.caller(), directory, name, directory, "aside", 0); }),
            ENOENT);
  EXPECT_EQ(errno_of([&] { kernel.open(in(view, 0)); }), ENOENT);
}

TEST_F(CachedNames, ANameExpiresWhenTimeOrALimitTakesItsRecordOut) {
  pages.fill(1);
  const std::array<fs::path, 3> views = {"pages/.modified/10s", "pages/.modified/5min", "pages/.last/1"};
  for (const fs::path& each : views) kernel.stat(in(each, 0));
  pages.put(nth_id(1));
  pass_time(std::chrono::seconds(11));
  EXPECT_EQ(stat_error(in(views[0], 0)), ENOENT);
  EXPECT_EQ(stat_error(in(views[1], 0)), 0);
  EXPECT_EQ(stat_error(in(views[2], 0)), ENOENT);
  pass_time(std::chrono::minutes(5));
  EXPECT_EQ(stat_error(in(views[1], 0)), ENOENT);
}

TEST_F(CachedNames, AListingTakesBackTheNamesThatALimitHasDropped) {
  pages.fill(3);
  kernel.list_whole("pages/.last/3");
  kernel.stat(in("pages/.last/3", 0));
  for (const std::uint64_t number : {3U, 4U}) pages.put(nth_id(number));
  kernel.list_whole("pages/.last/3");
  kernel.settle();
  for (const std::uint64_t number : {0U, 1U}) EXPECT_EQ(stat_error(in("pages/.last/3", number)), ENOENT);
}

TEST_F(CachedNames, AnotherListingDoesNotHideTheLooksThatTellOfAMove) {
  pages.fill(5);
  const auto older = kernel.open_directory(view);
  take_out_of_view(4);
  kernel.settle();
  const auto reply = kernel.list(older, Cookie::kStart, 4);  // Two records. The next two are prepared.
  const std::array<fs::path, 2> views = {view, "pages/.where/a/eq/1"};
  for (const fs::path& each : views) ASSERT_EQ(kernel.list_whole(each).size(), 4);
  kernel.list(older, reply.back().next, 100);
  for (const fs::path& each : views) {
    for (std::uint64_t number = 0; number < 4; ++number) kernel.stat(in(each, number));
  }
  EXPECT_EQ(errno_of([&] {
              kernel.filesystem().remove_file(kernel.caller(), kernel.resolve(view), nth_id(1).file_name());
            }),
            EPERM);
}

TEST_F(CachedNames, EveryViewFollowsItsCollectionsAttributes) {
  const auto nth_view = [](std::size_t number) { return "pages/.by/a/" + std::to_string(number); };
  for (std::size_t number = 0; number < 2 * tree_limits::kMostBorrowers; ++number)
    kernel.stat(nth_view(number));
  fs::permissions(pages.path(), fs::perms::owner_all);
  kernel.settle();
  for (std::size_t number = 0; number < 2 * tree_limits::kMostBorrowers; ++number)
    ASSERT_EQ(kernel.stat(nth_view(number)).permissions(), S_IRWXU) << number;
}

TEST_F(CachedNames, ACollectionsOwnDirectoriesGoWithIt) {
  pages.fill(1);
  const std::array names = {"pages/.deleted", "pages/.versions", "pages/.by"};
  for (const char* name : names) kernel.stat(name);
  for (const char* own : {"data", ".storh"}) fs::remove_all(pages.path() / own);
  kernel.settle();
  for (const char* name : names) EXPECT_EQ(stat_error(name), ENOENT) << name;
}

TEST(NodeDemands, AHugeDirectoryIsPrefetchedInStretchesWhileTheReaderKeepsToThem) {
  NodeDemand demand;
  const auto look_up = [&](std::uint64_t first) {
    for (std::uint64_t count = 0; count < vfs_limits::kMostPrefetched / vfs_limits::kNodesForALookup; ++count)
      demand.note_lookup(nth_id(first + count), Entry{.valid_for = kUntilInvalidated});
    return demand.begin_prefetch().value_or(NodeDemand::Stretch());
  };
  EXPECT_EQ(look_up(0).most, 0) << "nobody has listed it";
  demand.note_opened(10 * vfs_limits::kMostPrefetched);
  const NodeDemand::Stretch first = look_up(5);
  EXPECT_EQ(first.after, nth_id(5));
  EXPECT_EQ(first.most, vfs_limits::kMostPrefetched);
  demand.end_prefetch(true);
  EXPECT_EQ(look_up(2'000'000).after, nth_id(2'000'000));
  demand.end_prefetch(false);
  EXPECT_EQ(look_up(4'000'000).most, 0);
}

TEST(ContentCaches, ARepeatedScanThatDoesNotFitStillHasHits) {
  constexpr std::uint64_t kSize = 4000;
  ContentCache cache(100 * kSize);
  std::size_t hits = 0;
  for (int scan = 0; scan < 3; ++scan) {
    hits = 0;
    for (std::uint64_t node = 2; node < 202; ++node) {
      if (cache.find(NodeId{node})) {
        ++hits;
      } else {
        cache.offer(NodeId{node}, std::make_shared<Content>(FileStat(), std::string(kSize, 'x')));
      }
    }
  }
  EXPECT_GT(hits, 70);
  EXPECT_LT(hits, 100);
}

}  // namespace
}  // namespace storhfs::test
