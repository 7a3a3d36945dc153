#include "fusefs/cli/signalled_user.h"

#include <algorithm>
#include <csignal>

#include "engine/os/thread.h"

namespace storhfs {
namespace {

bool has_default_action(int number) {
  struct sigaction action{};
  return ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

}  // namespace

SignalledUser::SignalledUser(const Caller& user, bool catches) : ProxyCaller(&user) {
  if (!catches) return;
  struct sigaction once{};
  once.sa_handler = [](int /*signal*/) {};
  once.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : kStopSignals) {
    if (has_default_action(number) && ::sigaction(number, &once, nullptr) == 0) caught_.push_back(number);
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
}

SignalledUser::~SignalledUser() {
  const auto arrived = std::ranges::find_if(caught_, has_default_action);
  for (const int number : caught_) std::ignore = std::signal(number, SIG_DFL);
  if (arrived != caught_.end()) std::ignore = std::raise(*arrived);
}

// The kernel restores the default action as it delivers a signal. That shows which one has arrived.
bool SignalledUser::interrupted() const {
  return std::ranges::any_of(caught_, has_default_action) || ProxyCaller::interrupted();
}

}  // namespace storhfs
