#include "fusefs/pending/removal_clock.h"

#include <algorithm>

namespace storhfs {
namespace {

/// The next request in the kernel's queue arrives within this time of the last one's end.
constexpr Duration kHandOver = std::chrono::milliseconds(20);
/// After a longer time without a tick, the daemon was stopped or starved.
constexpr Duration kLongestStep = 5 * RemovalClock::kTick;
/// Each request that is served counts for this much, so that a queue without end cannot stop the clock for
/// good.
constexpr Duration kPerRequest = std::chrono::microseconds(250);

}  // namespace

void RemovalClock::count_until(Instant time) {
  const Instant from = std::max(counted_until_, last_change_ended_ + kHandOver);
  if (changes_under_way_ == 0 && time > from && time - counted_until_ <= kLongestStep)
    elapsed_ += time - from;
  counted_until_ = time;
}

void RemovalClock::tick(Requests requests) {
  const Lock lock(mutex_);
  if (requests == Requests::kServed) count_until(os_.now());
  counted_until_ = os_.now();
}

Duration RemovalClock::now() {
  const Lock lock(mutex_);
  return elapsed_;
}

void RemovalClock::begin(pid_t thread) {
  const Lock lock(mutex_);
  const Instant time = os_.now();
  count_until(time);
  // If one thread comes twice in a row, nobody was in the queue, and the pause was idle time after all.
  const bool alone = thread != 0 && std::exchange(last_thread_, thread) == thread;
  elapsed_ += alone ? std::min(time - last_change_ended_, kHandOver) : kPerRequest;
  ++changes_under_way_;
}

void RemovalClock::end() {
  const Lock lock(mutex_);
  --changes_under_way_;
  counted_until_ = last_change_ended_ = os_.now();
}

}  // namespace storhfs
