#include <gmock/gmock.h>

#include "tests/support/fake_kernel.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

class CoreReading : public testing::Test {
 protected:
  static fs::path page(std::uint64_t number) { return "pages/" + nth_id(number).file_name(); }

  TempDir work;
  OutsideWriter pages{work / "root/pages"};
  FakeKernel kernel{work / "root"};
};

TEST_F(CoreReading, MountingReadsNothing) {
  pages.fill(100);
  FakeKernel fresh(work / "root/pages");
  EXPECT_EQ(fresh.os().take_count(OsCall::kList), 0);
  EXPECT_EQ(fresh.os().take_count(OsCall::kStat), 0);
}

TEST_F(CoreReading, ALookupIsOneStatAndNoListing) {
  pages.fill(500);
  write_file(pages.path() / ".storh/write.lock", "");  // As storh's first write leaves it.
  kernel.stat("pages");
  EXPECT_LE(kernel.os().take_count(OsCall::kList), 2) << "data/ alone";
  kernel.os().take_count(OsCall::kStat);
  EXPECT_EQ(kernel.stat(page(7)).size, record_text(nth_id(7)).size());
  EXPECT_EQ(kernel.os().take_count(OsCall::kStat), 1);
  EXPECT_EQ(kernel.os().take_count(OsCall::kList), 0);
}

TEST_F(CoreReading, OneWriteCostsNoRescan) {
  pages.fill(2000);
  kernel.list_whole("pages");
  kernel.os().take_count(OsCall::kList);
  kernel.os().take_count(OsCall::kStat);
  pages.put(nth_id(5000));
  pages.remove(nth_id(3));
  EXPECT_EQ(kernel.list_whole("pages"), pages.expected_listing());
  EXPECT_EQ(kernel.os().take_count(OsCall::kList), 0);
  EXPECT_LT(kernel.os().take_count(OsCall::kStat), 10);
}

TEST_F(CoreReading, ASaveThroughADescriptorShowsBeforeTheKernelDropsTheName) {
  pages.fill(1);
  const auto reader = kernel.open(page(0));
  const auto writer = kernel.reopen(reader.node, O_WRONLY | O_TRUNC);
  const std::string saved = record_text(nth_id(0), R"({"saved":true})");
  kernel.filesystem().write(kernel.caller(), writer.handle, 0, saved);
  kernel.filesystem().sync(kernel.caller(), writer.node, writer.handle);
  EXPECT_EQ(kernel.read_whole(page(0)), saved);
  EXPECT_EQ(kernel.read(reader), record_text(nth_id(0)));
  kernel.close(writer);
  kernel.close(reader);
}

TEST_F(CoreReading, AWriteInTheMiddleOfALookupIsNotCachedAway) {
  pages.fill(1);
  const std::string newer = record_text(nth_id(0), R"({"longer":"than before"})");
  kernel.os().stop_at(Point::kRecordFound, [&] {
    pages.put(nth_id(0), newer);
    kernel.handle_events();
  });
  EXPECT_NE(kernel.stat(page(0)).size, newer.size());
  kernel.settle();
  EXPECT_EQ(kernel.stat(page(0)).size, newer.size());
}

TEST_F(CoreReading, AFullWatchTableLeadsToPolling) {
  pages.fill(20);
  kernel.os().before_call = [](OsCall what, int /*fd*/) { return what == OsCall::kWatch ? ENOSPC : 0; };
  kernel.list_whole("pages");
  pages.put(nth_id(1), "longer than it was before, by a good deal more than a few bytes\n");
  pages.put(nth_id(99));
  kernel.settle();
  EXPECT_EQ(kernel.stat(page(1)).size, 64);
  EXPECT_EQ(kernel.list_whole("pages"), pages.expected_listing());
  EXPECT_GT(kernel.volume().store.watcher().counts().polled, 0);
  EXPECT_THAT(kernel.log_text(), testing::HasSubstr("max_user_watches"));
}

TEST_F(CoreReading, AFailureWhileHandlingAnEventIsMadeUpFor) {
  pages.fill(20);
  kernel.list_whole("pages");
  pages.put(nth_id(1), "x");
  kernel.os().before_call = [](OsCall what, int /*fd*/) { return what == OsCall::kOpen ? EMFILE : 0; };
  kernel.settle();
  kernel.os().before_call = nullptr;
  kernel.settle();
  EXPECT_EQ(kernel.stat(page(1)).size, 1);
  EXPECT_EQ(kernel.volume().store.watcher().counts().polled, 0);
}

TEST_F(CoreReading, PollingLeavesARewriteInPlaceToTheTtl) {
  pages.fill(1);
  FakeKernel polling(work / "root", {.mode = WatchMode::kPoll});
  polling.stat(page(0));
  write_file(pages.path_of(nth_id(0)), "x");
  polling.pass_time(std::chrono::seconds(10));
  const auto shards = polling.volume().caches.metadata->counts_by_shard();
  EXPECT_THAT(shards, testing::Each(testing::Field(&CacheCounts::entries, 0))) << "the sweep has run";
  EXPECT_EQ(polling.stat(page(0)).size, 1);
}

TEST_F(CoreReading, ARecordThatCannotBeExaminedIsStillListed) {
  pages.fill(5);
  const auto directory = kernel.open_directory("pages");
  kernel.os().before_call = [](OsCall what, int /*fd*/) { return what == OsCall::kStat ? EIO : 0; };
  EXPECT_EQ(kernel.list(directory, Cookie::kStart, 100).size(), 3 + 5);
}

TEST_F(CoreReading, AnUnreadableBucketEndsTheListingWithAnError) {
  pages.fill(5);
  const fs::path bucket = pages.path_of(nth_id(2)).parent_path();
  kernel.os().before_call = [&](OsCall what, int fd) {
    return what == OsCall::kList && fs::equivalent("/proc/self/fd/" + std::to_string(fd), bucket) ? EACCES
                                                                                                  : 0;
  };
  const auto directory = kernel.open_directory("pages");
  const auto entries = kernel.list(directory, Cookie::kStart, 100);
  EXPECT_EQ(entries.size(), 3 + 4);
  EXPECT_EQ(errno_of([&] { kernel.list(directory, entries.back().next, 100); }), EIO);
  kernel.os().before_call = nullptr;
  EXPECT_EQ(kernel.list_whole("pages"), pages.expected_listing());
}

TEST_F(CoreReading, AListingGoesOnAfterARemovedSubdirectory) {
  output_of("mkdir a b c", work / "root");
  const auto directory = kernel.open_directory("");
  const auto first = kernel.list(directory, Cookie::kStart, 4);
  ASSERT_EQ(first.back().name, "b");
  fs::remove(work / "root/b");
  kernel.settle();
  EXPECT_EQ(kernel.list(directory, first.back().next, 1).at(0).name, "c");
}

}  // namespace
}  // namespace storhfs::test
