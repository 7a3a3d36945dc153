#include "engine/os/stop_signals.h"

namespace storhfs {

sigset_t stop_signal_set() {
  sigset_t stop{};
  ::sigemptyset(&stop);
  for (const int number : kStopSignals) ::sigaddset(&stop, number);
  return stop;
}

bool is_signal_ignored(int number) {
  struct sigaction action{};
  return ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace storhfs
