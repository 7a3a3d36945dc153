#include "engine/os/wake_signal.h"

#include <unistd.h>

#include <cerrno>

#include "engine/os/file_stat.h"
#include "engine/util/error.h"

// Older glibc lacks the name that the manual and musl give this member.
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid  // NOLINT(readability-identifier-naming)
#endif

namespace storhfs {
namespace {

void accept_wake_signal() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  ::sigaction(kWakeSignal, &action, nullptr);
  sigset_t wake{};
  ::sigemptyset(&wake);
  ::sigaddset(&wake, kWakeSignal);
  ::pthread_sigmask(SIG_UNBLOCK, &wake, nullptr);
}

}  // namespace

WakeTimer::WakeTimer(Duration interval) {
  accept_wake_signal();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kWakeSignal;
  event.sigev_notify_thread_id = ::gettid();
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) throw Error::from_os(errno, "create", "a timer");
  const itimerspec times{to_timespec(WallTime(interval)), to_timespec(WallTime(interval))};
  std::ignore = ::timer_settime(timer_, 0, &times, nullptr);  // It fails only for a bad argument.
}

}  // namespace storhfs
