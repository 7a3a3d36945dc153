#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <csignal>

#include "tests/support/editing.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

class Signals : public EditingTest {
 protected:
  /// Returns once the process, which runs `setup` first, waits for the lock in its close.
  std::unique_ptr<Process> saving(std::uint64_t number, const std::string& setup) const {
    auto process = std::make_unique<Process>(fmt::format(
        R"(exec perl -e '{}; open F, ">", shift or die; syswrite F, shift; print STDERR "."; close F or die' {} {})",
        setup, word(shown(nth_id(number))), word(page_text(number, 1))));
    EXPECT_TRUE(eventually([&] { return !process->output().empty() && sleeps_in(*process, SYS_close); }));
    return process;
  }
};

TEST_F(Signals, OnlyOneThatEndsTheProcessEndsItsWait) {
  mount().expect_warning("interrupted");
  UniqueFd lock = hold_lock();
  const auto handling = saving(0, "$SIG{$_} = sub {} for qw(CHLD WINCH INT URG)");
  const auto stopped = saving(1, "");
  const auto ended = saving(2, "$SIG{CHLD} = sub {}");
  for (const int signal : {SIGCHLD, SIGWINCH, SIGINT, SIGURG}) handling->signal(signal);
  stopped->signal(SIGSTOP);
  ended->signal(SIGCHLD);
  ended->signal(SIGTERM);
  EXPECT_EQ(ended->wait().status, 128 + SIGTERM);  // The daemon has seen the others' signals by now.
  stopped->signal(SIGCONT);
  lock.reset();
  EXPECT_EQ(handling->wait().status, 0);
  EXPECT_EQ(stopped->wait().status, 0);
  EXPECT_EQ(stored(0) + stored(1) + stored(2), page_text(0, 1) + page_text(1, 1) + page_text(2));
}

TEST_F(Signals, ASearchGivesAllItsNamesUnderAHailOfThem) {
  const OutsideWriter many(root / "many");
  for (std::uint64_t number = 0; number < 3000; ++number)
    many.put(nth_id(number), record_text(nth_id(number), R"({"a":"hello"})"));
  mount();
  EXPECT_EQ(output_of(R"(perl -MTime::HiRes=ualarm -e '$SIG{ALRM} = sub {}; ualarm 200, 200;
    opendir D, "many/.search/hello" or die $!; print scalar grep /jsonc/, readdir D; ualarm 0')",
                      mnt),
            "3000");
}

TEST_F(Signals, AnyEndsTheWaitForAFileLock) {
  mount();
  const OpenFile holder(shown(nth_id(0)), O_RDONLY);
  ASSERT_EQ(holder.flock(LOCK_EX), 0);
  EXPECT_EQ(in_pages("timeout -s KILL 20 flock -w 0.05 -E 7 $R true").status, 7);
}

}  // namespace
}  // namespace storhfs::test
