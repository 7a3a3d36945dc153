#include "engine/os/thread.h"

#include "engine/util/scope_exit.h"

namespace storhfs {

std::jthread start_thread(std::function<void()> work) {
  sigset_t stop{};
  ::sigemptyset(&stop);
  for (const int number : kStopSignals) ::sigaddset(&stop, number);
  sigset_t earlier{};
  ::pthread_sigmask(SIG_BLOCK, &stop, &earlier);  // A new thread inherits the mask.
  const ScopeExit restore([&] { ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr); });
  return std::jthread(std::move(work));
}

}  // namespace storhfs
