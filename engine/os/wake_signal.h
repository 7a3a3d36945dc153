#pragma once

#include <csignal>
#include <ctime>

#include <tuple>
#include "engine/util/pinned.h"
#include "engine/util/time.h"

namespace storhfs {

/// Does nothing but end a blocked system call. By default it is ignored, so nobody means more by it.
inline constexpr int kWakeSignal = SIGURG;

/// Wakes this thread at intervals for as long as it exists.
class WakeTimer : Pinned {
 public:
  explicit WakeTimer(Duration interval);
  ~WakeTimer() { std::ignore = ::timer_delete(timer_); }

 private:
  timer_t timer_{};
};

}  // namespace storhfs
