#include "fusefs/cli/terminal_user.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <utility>

#include "engine/os/limits.h"
#include "engine/os/lock_table.h"
#include "engine/os/thread.h"
#include "fusefs/cli/report.h"

namespace storhfs {
namespace {

constexpr Duration kBetweenDrawings = std::chrono::milliseconds(100);

/// Blocks or unblocks Ctrl-Z, and returns which of the two restores the earlier state.
int mask_suspend(int how) {
  sigset_t suspend{};
  sigset_t earlier{};
  ::sigemptyset(&suspend);
  ::sigaddset(&suspend, SIGTSTP);
  ::pthread_sigmask(how, &suspend, &earlier);
  return ::sigismember(&earlier, SIGTSTP) == 1 ? SIG_BLOCK : SIG_UNBLOCK;
}

}  // namespace

TerminalUser::TerminalUser(Signals signals)
    : has_terminal_(::isatty(STDERR_FILENO) != 0),
      next_drawing_(std::chrono::steady_clock::now() + kBetweenDrawings) {
  sigset_t held = stop_signal_set();
  ::sigaddset(&held, SIGTSTP);  // A writer also takes its lock, for no caller, when it ends.
  for (const int number : kStopSignals) {
    if (is_signal_ignored(number)) ::sigdelset(&held, number);
  }
  ::pthread_sigmask(SIG_BLOCK, signals == Signals::kWait ? &held : nullptr, &earlier_mask_);
}

TerminalUser::~TerminalUser() {
  clear_progress();
  std::ignore = std::fflush(stdout);
  ::pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

bool TerminalUser::interrupted() const {
  sigset_t pending{};
  ::sigpending(&pending);
  if (::sigismember(&pending, SIGTSTP) == 1 && lock_hold_.expired()) mask_suspend(mask_suspend(SIG_UNBLOCK));
  return std::ranges::any_of(kStopSignals, [&](int number) { return ::sigismember(&pending, number) == 1; });
}

LockWait TerminalUser::begin_lock_wait(const Directory& root, const std::string& path) const {
  const auto ended = std::make_shared<std::promise<void>>();
  // This thread is about to block, so another keeps the time.
  auto teller =
      std::make_shared<std::jthread>(start_thread([this, &root, path, end = ended->get_future().share()] {
        if (end.wait_for(os_limits::kLongLockWait) != std::future_status::timeout) return;
        clear_progress();
        complain("waiting for the lock " + LockTable::read().lock_with_holder(root, path));
      }));
  return {teller.get(), [ended, teller](void* /*same*/) {
            ended->set_value();
            teller->join();
          }};
}

std::shared_ptr<void> TerminalUser::begin_lock_hold() const {
  if (auto running = lock_hold_.lock()) return running;
  const int earlier = mask_suspend(SIG_BLOCK);
  std::shared_ptr<void> hold(&lock_hold_, [earlier](void* /*same*/) { mask_suspend(earlier); });
  lock_hold_ = hold;
  return hold;
}

void TerminalUser::progress(std::string_view task, std::uint64_t done, std::uint64_t total) const {
  constexpr std::uint64_t kWidth = 30;
  const Instant now = std::chrono::steady_clock::now();
  if (!has_terminal_ || now < next_drawing_) return;
  next_drawing_ = now + kBetweenDrawings;
  drawn_ = true;
  if (total == 0) {
    fmt::print(stderr, "\r{} {}\x1b[K", task, done);
  } else {
    done = std::min(done, total);
    fmt::print(stderr, "\r{} [{:<{}}] {}%\x1b[K", task, std::string(done * kWidth / total, '#'), kWidth,
               done * 100 / total);
  }
}

void TerminalUser::clear_progress() const {
  if (std::exchange(drawn_, false)) std::ignore = std::fputs("\r\x1b[K", stderr);
}

}  // namespace storhfs
