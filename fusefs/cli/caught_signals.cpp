#include "fusefs/cli/caught_signals.h"

#include <algorithm>
#include <tuple>

#include "engine/os/stop_signals.h"

namespace storhfs {
namespace {

bool has_default_action(int number) {
  struct sigaction action{};
  return ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

}  // namespace

// The kernel restores the default action as it delivers a signal. That shows which one has arrived.
CaughtSignals::CaughtSignals() {
  struct sigaction once{};
  once.sa_handler = [](int /*signal*/) {};
  once.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : kStopSignals) {
    if (has_default_action(number) && ::sigaction(number, &once, nullptr) == 0) caught_.push_back(number);
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
}

CaughtSignals::~CaughtSignals() {
  const std::optional<int> signal = arrived();
  for (const int number : caught_) std::ignore = std::signal(number, SIG_DFL);
  if (signal) std::ignore = std::raise(*signal);
}

std::optional<int> CaughtSignals::arrived() const {
  const auto found = std::ranges::find_if(caught_, has_default_action);
  return found == caught_.end() ? std::nullopt : std::optional(*found);
}

}  // namespace storhfs
