#pragma once

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <functional>
#include <thread>

#include "engine/os/caller.h"
#include "engine/util/function_ref.h"

namespace storhfs {

inline constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};

sigset_t stop_signal_set();
/// Such as SIGHUP under nohup.
bool is_signal_ignored(int number);

/// Starts a thread that never takes a stop signal, or Ctrl-Z. The kernel gives a signal to any thread that
/// does not block it, so such a thread would end the process while the main thread holds the signal back.
std::jthread start_thread(std::function<void()> work);

/// How many of `most` threads are worth starting: one, and one more for each `worth_a_thread` items.
constexpr std::size_t threads_for(std::size_t items, std::size_t most, std::size_t worth_a_thread = 32) {
  return std::min(most, 1 + (items / worth_a_thread));
}

/// Runs `work` for each number below `count`, on up to `threads` threads, of which the caller's is one.
/// `thread` is below `threads`, for state that each keeps. The first exception ends it, and is thrown.
void in_parallel(std::size_t threads, std::size_t count,
                 FunctionRef<void(std::size_t number, std::size_t thread)> work);

/// The same for long work, which tells the caller how it is getting on and stops if they give up.
void in_parallel(const Caller& caller, std::string_view task, std::size_t threads, std::size_t count,
                 FunctionRef<void(std::size_t number, std::size_t thread)> work);

}  // namespace storhfs
