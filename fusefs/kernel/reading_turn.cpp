#include "fusefs/kernel/reading_turn.h"

#include <chrono>
#include <utility>

#include "fusefs/kernel/limits.h"

namespace storhfs {

bool ReadingTurn::take() {
  Lock lock(mutex_);
  ++waiting_;
  while (!ended_ && held_) {
    if (!std::exchange(standby_wanted_, false)) {
      lock.wait(changed_);
    } else if (stand_by(lock)) {
      break;
    }
  }
  --waiting_;
  held_ = true;
  if (std::exchange(standby_wanted_, false)) watched_ = false;  // So that the next answer calls again.
  return !ended_;
}

bool ReadingTurn::stand_by(Lock& lock) {
  while (true) {
    std::uint64_t seen = answers_;
    const auto deadline = std::chrono::steady_clock::now() + kernel_limits::kSlowAnswer;
    for (bool in_time = true; in_time && !ended_ && held_;) in_time = lock.wait_until(changed_, deadline);
    const bool called = ended_ || !held_;
    if (!called && answers_ != seen) continue;
    watched_ = false;
    if (called || (seen % 2 == 1 && answers_.compare_exchange_strong(seen, seen + 1))) return true;
    // The reader may have begun an answer before it saw that we were leaving.
    if (answers_ == seen || watched_.exchange(true)) return false;
  }
}

void ReadingTurn::call_someone(bool one_is_waiting) {
  if (one_is_waiting) {
    changed_.notify_one();
  } else {
    add_thread_();
  }
}

void ReadingTurn::pass_on() {
  Lock lock(mutex_);
  held_ = false;
  const bool one_is_waiting = waiting_ > 0;
  lock.unlock();
  call_someone(one_is_waiting);
}

std::uint64_t ReadingTurn::keep_while_answering() {
  const std::uint64_t ticket = ++answers_;
  if (!watched_ && !watched_.exchange(true)) {
    Lock lock(mutex_);
    standby_wanted_ = true;
    const bool one_is_waiting = waiting_ > 0;
    lock.unlock();
    call_someone(one_is_waiting);
  }
  return ticket;
}

bool ReadingTurn::still_held(std::uint64_t ticket) {
  return answers_.compare_exchange_strong(ticket, ticket + 1);
}

void ReadingTurn::end() {
  const Lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

}  // namespace storhfs
