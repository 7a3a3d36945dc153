#include "engine/os/thread.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <vector>

#include "engine/os/limits.h"
#include "engine/util/scope_exit.h"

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

std::jthread start_thread(std::function<void()> work) {
  sigset_t stop = stop_signal_set();
  ::sigaddset(&stop, SIGTSTP);
  sigset_t earlier{};
  ::pthread_sigmask(SIG_BLOCK, &stop, &earlier);  // A new thread inherits the mask.
  const ScopeExit restore([&] { ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr); });
  return std::jthread(std::move(work));
}

void in_parallel(std::size_t threads, std::size_t count,
                 FunctionRef<void(std::size_t number, std::size_t thread)> work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(threads);
  const auto run = [&](std::size_t thread) {
    try {
      for (std::size_t number = next++; number < count; number = next++) work(number, thread);
    } catch (...) {
      failures[thread] = std::current_exception();
      next = count;
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t thread = 1; thread < std::min(threads, count); ++thread) {
      try {
        helpers.push_back(start_thread([&run, thread] { run(thread); }));
      } catch (const std::system_error&) {
        break;  // Those that we have will do.
      }
    }
    run(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void in_parallel(const Caller& caller, std::string_view task, std::size_t threads, std::size_t count,
                 FunctionRef<void(std::size_t number, std::size_t thread)> work) {
  std::size_t own = 0;
  in_parallel(threads_for(count, threads), count, [&](std::size_t number, std::size_t thread) {
    if (thread == 0 && ++own % os_limits::kItemsBetweenReports == 0) {
      caller.stop_if_interrupted();
      caller.progress(task, number, count);
    }
    work(number, thread);
  });
}

}  // namespace storhfs
