#include "fusefs/kernel/reading_turn.h"

#include <chrono>
#include <utility>

namespace storhfs {

bool ReadingTurn::take() {
  std::unique_lock lock(mutex_);
  ++waiting_;
  while (!ended_ && held_) {
    if (!std::exchange(standby_wanted_, false)) {
      changed_.wait(lock);
    } else if (stand_by(lock)) {
      break;
    }
  }
  --waiting_;
  held_ = true;
  if (std::exchange(standby_wanted_, false)) watched_ = false;  // So that the next answer calls again.
  return !ended_;
}

bool ReadingTurn::stand_by(std::unique_lock<std::mutex>& lock) {
  while (true) {
    std::uint64_t seen = answers_;
    const bool called =
        changed_.wait_for(lock, std::chrono::milliseconds(2), [&] { return ended_ || !held_; });
    if (!called && answers_ != seen) continue;
    watched_ = false;
    if (called || (seen % 2 == 1 && answers_.compare_exchange_strong(seen, seen + 1))) return true;
    // The reader may have begun an answer before it saw that we were leaving.
    if (answers_ == seen || watched_.exchange(true)) return false;
  }
}

void ReadingTurn::call_someone(std::unique_lock<std::mutex>& lock) {
  const bool nobody = waiting_ == 0;
  lock.unlock();
  if (nobody) {
    add_thread_();
  } else {
    changed_.notify_one();
  }
}

void ReadingTurn::pass_on() {
  std::unique_lock lock(mutex_);
  held_ = false;
  call_someone(lock);
}

std::uint64_t ReadingTurn::keep_while_answering() {
  const std::uint64_t ticket = ++answers_;
  if (!watched_ && !watched_.exchange(true)) {
    std::unique_lock lock(mutex_);
    standby_wanted_ = true;
    call_someone(lock);
  }
  return ticket;
}

bool ReadingTurn::still_held(std::uint64_t ticket) {
  return answers_.compare_exchange_strong(ticket, ticket + 1);
}

void ReadingTurn::end() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

}  // namespace storhfs
