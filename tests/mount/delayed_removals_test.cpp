#include <fmt/format.h>

#include <future>
#include <thread>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// Another store's mount, which carries out a removal after a longer delay than the default. Keep it while
/// threads write: mounting and unmounting start programs, and a new program flushes every file that is open.
class LongerDelay {
 public:
  LongerDelay() { pages_.put(nth_id(0)); }

  void wait() const {
    ASSERT_TRUE(eventually([&] { return fs::remove(mount_ / nth_id(0).file_name()); }));
    EXPECT_TRUE(eventually([&] { return !fs::exists(pages_.path_of(nth_id(0))); }));
  }

 private:
  TempDir other_;
  OutsideWriter pages_{other_ / "root"};
  Mount mount_{other_ / "root", other_ / "mnt", "-o unlink_delay=1.5"};
};

class DelayedRemoval : public EachEngineTest {};
INSTANTIATE_TEST_SUITE_P(Engines, DelayedRemoval, testing::ValuesIn(each_engine()));

TEST_P(DelayedRemoval, GivesWayToAnImportOfTheSameRecords) {
  for (std::uint64_t number = 3; number < 50; ++number) put_note(number, 0);
  mount("-o unlink_delay=60");
  const std::string before = stored_notes();
  write_file(work / "export", before);
  for (std::uint64_t number = 0; number < 50; ++number) fs::remove(note(number));
  output_of(fmt::format("{} import root {} export", program(), word(notes())), work.path());
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(split_lines(stored_notes()).size(), 50);
  EXPECT_EQ(output_of("cat *.jsonc", mnt / notes()), before);
}

TEST_P(DelayedRemoval, GivesWayToTheSameBytesSavedOnAnotherMount) {
  mount("-o unlink_delay=60");
  const Mount second(root, work / "second");
  fs::remove(note(0));
  fs::remove(note(1));
  ASSERT_EQ(save(second / note_name(0), note_text(0)), 0);
  unmount();
  EXPECT_EQ(stored_notes(), note_text(0) + note_text(2));
}

TEST_P(DelayedRemoval, GivesWayToTheSameBytesSavedInAnotherMountsBatch) {
  mount("-o unlink_delay=60");
  const Mount second(root, work / "second", "-o commit=batch");
  fs::remove(note(0));
  ASSERT_EQ(save(second / note_name(0), note_text(0)), 0);
  EXPECT_EQ(sync_errno(second.path()), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), note_text(0));
}

TEST_P(DelayedRemoval, DoesNotFallDueWhileTheDaemonIsStopped) {
  constexpr std::uint64_t kTools = 20;
  for (std::uint64_t number = 3; number < kTools; ++number) put_note(number, 0);
  const std::string before = stored_notes();
  mount().expect_warning("refused");
  const LongerDelay longer_delay;
  std::vector<std::future<int>> saves(kTools);
  for (std::uint64_t number = 0; number < kTools; ++number) fs::remove(note(number));
  {
    const Paused paused(mounted().daemon());
    for (std::uint64_t number = 0; number < kTools; ++number)
      saves[number] =
          std::async(std::launch::async, [&, number] { return save(note(number), note_text(99)); });
    longer_delay.wait();
  }
  for (std::future<int>& saved : saves) EXPECT_EQ(saved.get(), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(nth_id(99).text()));
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_notes(), before);
}

class Recreating : public EditingTest {};

TEST_F(Recreating, AHundredWritersAtOnceLeaveNoGap) {
  constexpr std::uint64_t kWriters = 100;
  fs::remove_all(pages.path());
  make_indexed_pages(root, kWriters);
  mount("-o max_threads=4");
  const LongerDelay longer_delay;
  std::set<std::uint64_t> missed;
  {
    const std::jthread application([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        for (std::uint64_t number = 0; number < kWriters; ++number) {
          if (!is_stored(number)) missed.insert(number);
        }
        std::this_thread::yield();
      }
    });
    std::vector<std::jthread> writers(kWriters);
    // So that the requests queue up for longer than the delay, however fast the disk is.
    const UniqueFd lock = hold_lock();
    for (std::uint64_t number = 0; number < kWriters; ++number) {
      writers[number] = std::jthread([&, number] {
        EXPECT_EQ(::unlink(shown(nth_id(number)).c_str()), 0);
        EXPECT_EQ(save(shown(nth_id(number)), page_text(number, 1)), 0);
      });
    }
    longer_delay.wait();
  }
  EXPECT_THAT(missed, testing::IsEmpty());
  EXPECT_EQ(sync_errno(mnt), 0);
  for (std::uint64_t number = 0; number < kWriters; ++number) EXPECT_EQ(stored(number), page_text(number, 1));
}

}  // namespace
}  // namespace storhfs::test
