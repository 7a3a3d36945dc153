#include <gmock/gmock.h>

#include <set>

#include "engine/bulk/bulk_writer.h"
#include "engine/bulk/import/importer.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using namespace std::chrono_literals;

TEST(Pacer, SizesBatchesByTheTimeUnderTheLock) {
  Pacer pacer;
  const auto settled_size = [&](Duration fixed, Duration each) {
    for (int batch = 0; batch < 20; ++batch)
      pacer.held(pacer.batch_size(), fixed + (each * static_cast<int>(pacer.batch_size())));
    return pacer.batch_size();
  };
  EXPECT_THAT(settled_size(10ms, 100us), testing::AllOf(testing::Ge(390), testing::Le(400)));
  EXPECT_THAT(settled_size(10ms, 400us), testing::AllOf(testing::Ge(95), testing::Le(101)));
  EXPECT_EQ(settled_size(10ms, 1us), bulk_limits::kLargestBatch);
}

TEST(Pacer, DoesNotShrinkBatchesForADiskThatIsSlowToSync) {
  Pacer pacer;
  for (int batch = 0; batch < 20; ++batch)
    pacer.held(pacer.batch_size(), 200ms + (100us * static_cast<int>(pacer.batch_size())));
  EXPECT_GT(pacer.batch_size(), 2000);
}

/// Changes all of 20 indexed pages in one batch. The test acts between the prestaging and the lock.
class PrestagedBatch : public testing::Test {
 protected:
  static constexpr std::uint64_t kPages = 20;

  void SetUp() override {
    for (std::uint64_t number = 0; number < kPages; ++number) pages.put(nth_id(number), page_text(number));
    other.writer("pages").describe(Caller(), {Engine::kDocuments, every_index()}, {});
    // So that the directories of the new values and the journal are there.
    put_as_other(kPages - 1, 1);
  }
  void TearDown() override {
    EXPECT_THAT(store_problems(work.path()), testing::IsEmpty());
    EXPECT_EQ(output_of("find . -name '.storhfs-*.new'", work.path()), "");
  }

  void put_as_other(std::uint64_t number, std::uint64_t version) {
    require_success(
        other.writer("pages").commit(Caller(), {nth_id(number), Put{page_text(number, version)}}));
  }

  BulkWriter::Outcomes commit_after(const std::function<void()>& interference) {
    BulkWriter batch(target, "pages");
    for (std::uint64_t number = 0; number + 1 < kPages; ++number)
      batch.add({nth_id(number), Put{page_text(number, 2)},
                 Expected::exactly(Version::of(batch.engine()->read(nth_id(number))))});
    os.stop_at(Point::kBatchPrestaged, [&] {
      interference();
      std::ignore = os.take_count(OsCall::kWrite);
    });
    return batch.commit(Caller());
  }

  TempDir work;
  OutsideWriter pages{work / "pages"};
  TestOs os;
  Directory root = Directory::open_root(os, work.path());
  Workspace workspace{root};
  BulkTarget target{workspace, UINT32_MAX};
  Os other_os;
  Directory other_root = Directory::open_root(other_os, work.path());
  Workspace other_workspace{other_root};
  BulkTarget other{other_workspace, UINT32_MAX};
};

TEST_F(PrestagedBatch, WritesNoRecordUnderTheLock) {
  const auto outcomes = commit_after([] {});
  EXPECT_LT(os.take_count(OsCall::kWrite), kPages - 1);
  ASSERT_THAT(outcomes, testing::SizeIs(kPages - 1));
  for (const BulkWriter::Done& done : outcomes)
    EXPECT_EQ(read_file(pages.path_of(done.id)), page_text(done.number, 2));
}

TEST_F(PrestagedBatch, TrimsTheHistoryOnceTheLockIsFree) {
  workspace.history().follow({.size = 1024});
  std::set<bool> lock_was_free;
  os.before_call = [&](OsCall what, int fd) {
    if (what == OsCall::kRemove &&
        fs::read_symlink("/proc/self/fd/" + std::to_string(fd)).parent_path().filename() == "history")
      lock_was_free.insert(run("flock -n pages/.storh/write.lock true", work.path()).status == 0);
    return 0;
  };
  ASSERT_THAT(commit_after([] {}), testing::SizeIs(kPages - 1));
  os.before_call = nullptr;
  EXPECT_THAT(lock_was_free, testing::ElementsAre(true));
}

TEST_F(PrestagedBatch, KeepsWhatOthersWriteMeanwhile) {
  const auto outcomes = commit_after([&] {
    put_as_other(0, 3);
    put_as_other(kPages, 2);
  });
  ASSERT_THAT(outcomes, testing::SizeIs(kPages - 1));
  EXPECT_TRUE(std::holds_alternative<Conflict>(outcomes[0].outcome));
  EXPECT_EQ(read_file(pages.path_of(nth_id(0))), page_text(0, 3));
  EXPECT_EQ(read_file(pages.path_of(nth_id(1))), page_text(1, 2));
}

TEST_F(PrestagedBatch, AnImportKeepsALaterWriteWhicheverStatFails) {
  bool has_failed = true;
  for (std::uint64_t failing = 0; has_failed; ++failing) {
    Destination destination(target, "pages", std::nullopt, Operation::start(os.wall_time(), 0, "import"), {});
    bool is_reported = false;
    Importer importer(destination, {.warn = {}, .kept = [&](auto&&...) { is_reported = true; }});
    importer.add_text(R"({"id":")" + nth_id(0).text() + R"(","data":{"title":"imported"}})");
    importer.end_text();
    std::uint64_t calls = 0;
    os.stop_at(Point::kBatchPrestaged, [&] {
      put_as_other(0, failing + 3);
      os.before_call = [&](OsCall what, int /*fd*/) {
        return what == OsCall::kStat && calls++ == failing ? EIO : 0;
      };
    });
    try {
      while (!importer.is_done()) importer.step(Caller());
    } catch (const Error&) {
      is_reported = true;
    }
    os.before_call = nullptr;
    has_failed = calls > failing;
    EXPECT_TRUE(is_reported) << failing;
    ASSERT_EQ(read_file(pages.path_of(nth_id(0))), page_text(0, failing + 3)) << failing;
  }
}

TEST_F(PrestagedBatch, KeepsAModeThatIsChangedMeanwhile) {
  std::ignore = commit_after([&] { fs::permissions(pages.path_of(nth_id(1)), fs::perms(0600)); });
  EXPECT_EQ(read_file(pages.path_of(nth_id(1))), page_text(1, 2));
  EXPECT_EQ(stat_path(pages.path_of(nth_id(1))).permissions(), 0600);
}

TEST_F(PrestagedBatch, OutlastsASweepOfItsFiles) {
  for (const BulkWriter::Done& done :
       commit_after([&] { other.writer("pages").current()->recover(Caller()); }))
    EXPECT_TRUE(has_succeeded(done.outcome));
  EXPECT_EQ(read_file(pages.path_of(nth_id(0))), page_text(0, 2));
}

TEST_F(PrestagedBatch, FollowsIndexesThatAreDefinedMeanwhile) {
  std::ignore =
      commit_after([&] { other.writer("pages").describe(Caller(), {Engine::kDocuments, {{"status"}}}, {}); });
  EXPECT_EQ(read_file(pages.path_of(nth_id(0))), page_text(0, 2));
}

}  // namespace
}  // namespace storhfs::test
