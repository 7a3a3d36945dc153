#include <future>
#include <thread>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

class RacingMove : public EachEngineTest {
 protected:
  [[nodiscard]] static fs::path backup(const fs::path& record) { return record.string() + ".old"; }

  /// Moves note 0 to the archive, and keeps the source's lock for a good while after the move has begun.
  /// `locked` runs last under the lock. Returns the move's errno.
  int archive_under_lock(const std::function<void()>& locked) {
    std::future<int> moved;
    UniqueFd lock = lock_notes();
    moved = std::async(std::launch::async,
                       [&] { return rename_errno(note(0), mnt / "archive" / nth_id(0).file_name()); });
    EXPECT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
    EXPECT_EQ(moved.wait_for(std::chrono::milliseconds(400)), std::future_status::timeout)
        << "the move returned while its source was still in the store";
    locked();
    lock.reset();
    return moved.get();
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, RacingMove, testing::ValuesIn(each_engine()));

TEST_P(RacingMove, APutIsInTheRecordOrInItsBackup) {
  using Clock = std::chrono::steady_clock;
  const std::uint64_t count = rounds(200);
  for (std::uint64_t number = 3; number < count; ++number) put_note(number, 0);
  excuse_refusals(mount("-o unlink_delay=60"));
  Clock::duration last_move{};
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto start = Clock::now();
    // The puts are spread over the time that a move takes.
    const std::jthread application([&, due = start + last_move * (number % 20) / 20] {
      while (Clock::now() < due) std::this_thread::yield();
      const UniqueFd lock = lock_notes();
      put_note(number, 1);
    });
    rename_errno(note(number), backup(note(number)));
    last_move = Clock::now() - start;
  }
  EXPECT_EQ(sync_errno(mnt), 0);
  const std::string kept = stored_notes() + output_of("cat *.old", mnt / notes());
  std::vector<std::uint64_t> lost;
  for (std::uint64_t number = 0; number < count; ++number) {
    if (kept.find(note_text(number, 1)) == std::string::npos) lost.push_back(number);
  }
  EXPECT_THAT(lost, testing::IsEmpty());
}

TEST_P(RacingMove, APutIsKeptWhenTheMoveToABackupWaitsForItsLock) {
  excuse_refusals(mount("-o unlink_delay=0"));
  {
    std::jthread mover;
    const UniqueFd lock = lock_notes();
    mover = std::jthread([&] { rename_errno(note(0), backup(note(0))); });
    ASSERT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
    put_note(0, 1);
  }
  EXPECT_EQ(sync_errno(mnt), 0);
  if (stored_note(0) != note_text(0, 1)) {
    EXPECT_EQ(read_file(backup(note(0))), note_text(0, 1));
  }
}

TEST_P(RacingMove, ToAnotherCollectionFailsAndKeepsBothIfTheSourceIsWritten) {
  const std::string reason = "changed while it was being moved";
  mount().expect_warning(reason);
  EXPECT_EQ(archive_under_lock([&] { put_note(0, 1); }), EBUSY);
  EXPECT_THAT(errors(), testing::HasSubstr(reason));
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), note_text(0, 1));
  EXPECT_EQ(read_file(note(0)), note_text(0, 1));
  EXPECT_EQ(read_file(archive.path_of(nth_id(0))), note_text(0));
}

TEST_P(RacingMove, ThatFoundItsSourceDeletedLeavesNothingForTheNext) {
  mount();
  const fs::path archived = mnt / "archive" / nth_id(0).file_name();
  std::future<std::pair<int, int>> moves;
  UniqueFd lock = lock_notes();
  moves = std::async(std::launch::async, [&] {
    const int first = rename_errno(note(0), archived);
    {
      const UniqueFd application = lock_notes();
      put_note(0, 1);
    }
    EXPECT_TRUE(eventually([&] { return fs::exists(note(0)); }));
    return std::pair(first, rename_errno(note(0), archived));
  });
  EXPECT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
  EXPECT_EQ(moves.wait_for(std::chrono::milliseconds(400)), std::future_status::timeout);
  delete_note(0);
  EXPECT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
  lock.reset();
  EXPECT_EQ(moves.get(), std::pair(ENOENT, 0));
  EXPECT_EQ(read_file(archive.path_of(nth_id(0))), note_text(0, 1));
}

TEST_P(RacingMove, ToAnotherCollectionWaitsForTheSourcesLock) {
  mount();
  EXPECT_EQ(archive_under_lock([] {}), 0);
  const Paused paused(mounted().daemon());
  EXPECT_EQ(stored_note(0), "");
  EXPECT_EQ(read_file(archive.path_of(nth_id(0))), note_text(0));
}

}  // namespace
}  // namespace storhfs::test
