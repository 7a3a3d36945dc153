#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <thread>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

/// The application holds the lock of the notes until the test releases it, or ends.
class WaitingForTheLock : public EachEngineTest {
 protected:
  static constexpr std::uint64_t kFirstWaiter = 100;

  void SetUp() override {
    EachEngineTest::SetUp();
    if (IsSkipped()) return;
    mount(GetParam().arguments);
    lock_ = lock_notes();
  }
  void TearDown() override {
    release();
    victims.clear();
    EachEngineTest::TearDown();
  }

  void release() {
    lock_.reset();
    threads_.clear();
  }

  /// Whether `action` ends while the lock is held. It has a thread, so that a frozen mount fails the test.
  bool gets_through(std::function<void()> action, std::chrono::seconds patience = std::chrono::seconds(20)) {
    std::packaged_task<void()> task(std::move(action));
    std::future<void> done = task.get_future();
    threads_.emplace_back(std::move(task));
    if (done.wait_for(patience) != std::future_status::ready) return false;
    done.get();
    return true;
  }

  /// Returns whether the daemon came to have all of these saves of new notes.
  bool start_saves(std::uint64_t count) {
    for (std::uint64_t number = kFirstWaiter; number < kFirstWaiter + count; ++number) {
      threads_.emplace_back([this, number] {
        OpenFile file(note(number), O_WRONLY | O_CREAT);
        EXPECT_EQ(file.write(note_text(number)), 0);
        ++started_;
        EXPECT_EQ(file.close(), 0);
      });
    }
    return gets_through([this, count] {
      EXPECT_TRUE(
          eventually([&] { return mounted().counter("/requests/flush") >= count && started_ == count; }));
    });
  }

  bool start_renames(std::uint64_t count) {
    const auto scratch = [&](std::uint64_t number) { return mnt / notes() / std::to_string(number); };
    for (std::uint64_t number = kFirstWaiter; number < kFirstWaiter + count; ++number)
      write_file(scratch(number), note_text(number));
    for (std::uint64_t number = kFirstWaiter; number < kFirstWaiter + count; ++number) {
      threads_.emplace_back([this, number, from = scratch(number)] {
        ++started_;
        EXPECT_EQ(rename_errno(from, note(number)), 0);
      });
    }
    return eventually([&] { return started_ == count && flock_waits(mounted().daemon()) > 0; });
  }

  void expect_nobody_held_up() {
    ASSERT_TRUE(gets_through(
        [this] { EXPECT_THAT(list_names(mnt / notes()), testing::Contains(nth_id(2).file_name())); },
        std::chrono::seconds(3)));
    ASSERT_TRUE(gets_through([this] {
      EXPECT_EQ(read_file(note(1)), note_text(1));
      EXPECT_EQ(save(shown(nth_id(0)), good), 0);
      EXPECT_EQ(save(mnt / notes() / "scratch", "text"), 0);
    }));
    EXPECT_EQ(stored(0), good);
    EXPECT_LT(status_number(mounted().daemon(), "Threads"), 200);
    EXPECT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) == 1; }));
  }

  void expect_all_saved_after_release(std::uint64_t count) {
    release();
    std::string expected = note_text(0) + note_text(1) + note_text(2);
    for (std::uint64_t number = kFirstWaiter; number < kFirstWaiter + count; ++number)
      expected += note_text(number);
    const std::string all = stored_notes();
    ASSERT_EQ(split_lines(all).size(), 3 + count);
    EXPECT_EQ(all, expected);
  }

  std::list<Process> victims;

 private:
  UniqueFd lock_;
  std::atomic<std::uint64_t> started_ = 0;
  std::vector<std::jthread> threads_;
};
INSTANTIATE_TEST_SUITE_P(Engines, WaitingForTheLock,
                         testing::ValuesIn(each_engine({{"one_thread", Engine::kDocuments, "-s"},
                                                        {"four_threads", Engine::kDocuments,
                                                         "-o max_threads=4"}})));

TEST_P(WaitingForTheLock, AThousandSavesHoldUpNobody) {
  ASSERT_TRUE(start_saves(rounds(1000))) << "the mount froze";
  expect_nobody_held_up();
  expect_all_saved_after_release(rounds(1000));
}

TEST_P(WaitingForTheLock, AHundredRenamesHoldUpNobody) {
  ASSERT_TRUE(start_renames(100));
  expect_nobody_held_up();
  expect_all_saved_after_release(100);
}

TEST_P(WaitingForTheLock, WritersBehindACrowdDieWhenKilled) {
  constexpr std::uint64_t kCrowd = 200;
  ASSERT_TRUE(start_saves(kCrowd)) << "the mount froze";
  mounted().expect_warning("interrupted");
  for (std::uint64_t number = 10; number < 16; ++number) {
    const bool renames = number % 2 == 1;
    const fs::path written = renames ? mnt / notes() / std::to_string(number) : note(number);
    const Process& victim = victims.emplace_back(
        R"(exec perl -e 'my ($text, $written, $record) = @ARGV; $| = 1;
                         open(my $file, ">", $written) or die; syswrite($file, $text);
                         if ($written eq $record) { print "waiting"; close($file) }
                         else { close($file); print "waiting"; rename($written, $record) }' )" +
        word(note_text(number)) + ' ' + word(written) + ' ' + word(note(number)));
    ASSERT_TRUE(eventually(
        [&] { return victim.output() == "waiting" && (renames || sleeps_in(victim, SYS_close)); }));
  }
  for (Process& victim : victims) {
    EXPECT_TRUE(victim.running()) << victim.output();
    victim.signal(SIGKILL);
    ASSERT_TRUE(eventually([&] { return !victim.running(); }));
  }
  EXPECT_TRUE(eventually([&] { return errors().find("interrupted") != std::string::npos; }));
  expect_all_saved_after_release(kCrowd);
}

}  // namespace
}  // namespace storhfs::test
