#pragma once

#include <functional>
#include <thread>

namespace storhfs {

/// Starts a thread that never takes a stop signal, or Ctrl-Z. The kernel gives a signal to any thread that
/// does not block it, so such a thread would end the process while the main thread holds the signal back.
std::jthread start_thread(std::function<void()> work);

}  // namespace storhfs
