#include "engine/os/thread.h"

#include "engine/os/stop_signals.h"
#include "engine/util/scope_exit.h"

namespace storhfs {

std::jthread start_thread(std::function<void()> work) {
  sigset_t stop = stop_signal_set();
  ::sigaddset(&stop, SIGTSTP);
  sigset_t earlier{};
  ::pthread_sigmask(SIG_BLOCK, &stop, &earlier);  // A new thread inherits the mask.
  const ScopeExit restore([&] { ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr); });
  return std::jthread(std::move(work));
}

}  // namespace storhfs
