#include <gmock/gmock.h>

#include "engine/history/expiry.h"
#include "tests/support/each_engine.h"
#include "tests/support/recorded_store.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using std::chrono::days;
using std::chrono::hours;
using testing::ElementsAre;
using testing::IsEmpty;

/// Syncs nothing, and has a wall clock that a test can set wrong.
class SettableOs final : public TestOs {
 public:
  long call(OsCall what, int fd, FunctionRef<long()> syscall) override {
    return what == OsCall::kSync ? 0 : TestOs::call(what, fd, syscall);
  }
  [[nodiscard]] WallTime wall_time() const override { return start_ + now().time_since_epoch() + error; }

  Duration error{};

 private:
  WallTime start_ = TestOs::wall_time() - now().time_since_epoch();
};

/// Each step is a process of its own, unless it says otherwise.
class HistoryAndTheClock : public testing::Test {
 protected:
  static void put(RecordedStore& store, std::uint64_t number, const std::string& collection) {
    store.commit(collection, {nth_id(number), Put{note_text(number)}});
  }
  void put(std::uint64_t number, const std::string& collection) {
    RecordedStore store(os, work.path());
    put(store, number, collection);
  }
  /// As a mount that trims every hour.
  void pass(Duration time) {
    for (; time > Duration::zero(); time -= hours(1)) {
      os.advance(hours(1));
      trim_history(RecordedStore(os, work.path()).workspace.history());
    }
  }
  /// The records of the entries, oldest first.
  std::vector<RecordId> recorded() {
    std::vector<RecordId> ids;
    for (const HistoryEntry& entry : RecordedStore(os, work.path()).entries()) {
      if (entry.id) ids.push_back(*entry.id);
    }
    return ids;
  }

  TempDir work;
  OutsideWriter first{work / "first"};
  OutsideWriter second{work / "second"};
  OutsideWriter third{work / "third"};
  SettableOs os;
};

TEST_F(HistoryAndTheClock, OrderHoldsAcrossProcessesAndCollections) {
  RecordedStore daemon(os, work.path());
  put(daemon, 0, "first");
  os.error = -hours(1);
  put(1, "second");
  os.error = days(30);
  put(2, "third");
  os.error = {};
  put(daemon, 3, "first");
  put(4, "second");
  EXPECT_THAT(recorded(), ElementsAre(nth_id(0), nth_id(1), nth_id(2), nth_id(3), nth_id(4)));
}

TEST_F(HistoryAndTheClock, OrderHoldsWithOnlyTheChapters) {
  put(0, "first");
  fs::remove(work / ".storhfs/history/latest");
  os.error = -hours(1);
  put(1, "second");
  write_file(work / ".storhfs/history/latest", std::string(99, '\x7f'));
  os.error = -hours(2);
  put(2, "third");
  EXPECT_THAT(recorded(), ElementsAre(nth_id(0), nth_id(1), nth_id(2)));
}

TEST_F(HistoryAndTheClock, AnEntryKnowsWhatTheClockShowed) {
  os.error = days(30);
  put(0, "first");
  os.error = {};
  put(1, "first");
  EXPECT_EQ(RecordedStore(os, work.path()).entries().back().made_at(), os.wall_time());
}

TEST_F(HistoryAndTheClock, AClockThatIsWrongForHoursHidesAndErasesNothing) {
  put(0, "first");
  std::vector<RecordId> all = {nth_id(0)};
  for (const Duration error : {days(30), -days(30), days(365 * 100), -days(365 * 50)}) {
    os.error = error;
    pass(hours(18));
    put(all.size(), "second");
    all.push_back(nth_id(all.size()));
    EXPECT_EQ(recorded(), all);
    os.error = {};
    pass(hours(22));
    EXPECT_EQ(recorded(), all);
  }
}

TEST_F(HistoryAndTheClock, AChangeThatIsMadeWhileItIsBehindDoesNotLookOld) {
  put(0, "first");
  pass(days(9));
  os.error = -days(365);
  put(1, "first");
  os.error = {};
  pass(days(5));
  EXPECT_THAT(recorded(), ElementsAre(nth_id(1)));
}

TEST_F(HistoryAndTheClock, WhatIsTooOldGoes) {
  put(0, "first");
  pass(days(7) - hours(1));
  EXPECT_THAT(recorded(), ElementsAre(nth_id(0)));
  pass(days(1));
  EXPECT_THAT(chapter_files(work.path()), IsEmpty());
}

TEST_F(HistoryAndTheClock, TimeThatPassedWhileTheMachineWasOffCountsAfterTwoDays) {
  put(0, "first");
  os.error = days(30);
  pass(days(2));
  EXPECT_THAT(chapter_files(work.path()), IsEmpty());
}

}  // namespace
}  // namespace storhfs::test
