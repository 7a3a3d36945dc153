#include "fusefs/cli/terminal_user.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstdio>
#include <utility>

#include "engine/os/stop_signals.h"

namespace storhfs {
namespace {

constexpr Duration kBetweenDrawings = std::chrono::milliseconds(100);

}  // namespace

TerminalUser::TerminalUser(Signals signals)
    : has_terminal_(::isatty(STDERR_FILENO) != 0),
      next_drawing_(std::chrono::steady_clock::now() + kBetweenDrawings) {
  sigset_t held = stop_signal_set();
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
  return std::ranges::any_of(kStopSignals, [&](int number) { return ::sigismember(&pending, number) == 1; });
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
