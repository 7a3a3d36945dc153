#include "fusefs/pending/removal_clock.h"

#include <algorithm>

#include "fusefs/pending/limits.h"

namespace storhfs {

void RemovalClock::count_until(Instant time) {
  const Instant from = std::max(counted_until_, last_change_ended_ + pending_limits::kHandOver);
  if (changes_under_way_ == 0 && time > from && time - counted_until_ <= pending_limits::kLongestStep)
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
  elapsed_ +=
      alone ? std::min(time - last_change_ended_, pending_limits::kHandOver) : pending_limits::kPerRequest;
  ++changes_under_way_;
}

void RemovalClock::end() {
  const Lock lock(mutex_);
  --changes_under_way_;
  counted_until_ = last_change_ended_ = os_.now();
}

}  // namespace storhfs
