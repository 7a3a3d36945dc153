#include "fusefs/vfs/lock_wait_log.h"

#include <fmt/format.h>
#include <map>

#include "engine/os/limits.h"
#include "engine/os/lock_table.h"
#include "engine/os/process.h"
#include "engine/util/text.h"

namespace storhfs {

LockWait LockWaitLog::begin(const Caller& caller, const std::string& path) {
  Lock lock(mutex_);
  const Instant now = root_.os().now();
  const auto entry = waits_.insert(
      waits_.end(), {{path, caller.uid(), caller.thread(), now}, now + os_limits::kLongLockWait});
  if (!std::exchange(is_scheduled_, true))
    scheduler_.after(os_limits::kLongLockWait, [this] { log_long_waits(); });
  lock.unlock();
  return {&*entry, [this, entry](void* /*same*/) { end(entry); }};
}

void LockWaitLog::end(Waits::iterator entry) {
  const Instant now = root_.os().now();
  Lock lock(mutex_);
  const Wait ended = std::move(entry->wait);
  const bool was_logged = !entry->due;
  waits_.erase(entry);
  if (was_logged) {
    // Its warning stood for the whole line, which now gets time to move on.
    for (Entry& behind : waits_) {
      if (behind.wait.path == ended.path) behind.due = now + os_limits::kLongLockWait;
    }
  }
  lock.unlock();
  const Duration time = now - ended.since;
  ended_.add(time);
  if (was_logged)
    log_.info(fmt::format("the wait for {} ended after {} s", ended.path, time / std::chrono::seconds(1)));
}

std::vector<LockWaitLog::Wait> LockWaitLog::current() const {
  const Lock lock(mutex_);
  std::vector<Wait> all;
  all.reserve(waits_.size());
  for (const Entry& entry : waits_) all.push_back(entry.wait);
  return all;
}

void LockWaitLog::log_long_waits() {
  const Instant now = root_.os().now();
  std::map<std::string, std::size_t> waiters;
  std::vector<Wait> long_waits;
  Duration until_next = std::chrono::seconds(1);
  Lock lock(mutex_);
  for (auto& [wait, due] : waits_) {
    if (waiters[wait.path]++ > 0 || !due) continue;
    if (const Duration left = *due - now; left > Duration::zero()) {
      until_next = std::min(until_next, left);
    } else {
      due.reset();
      long_waits.push_back(wait);
    }
  }
  is_scheduled_ = !waits_.empty();
  if (is_scheduled_) scheduler_.after(until_next, [this] { log_long_waits(); });
  lock.unlock();

  for (const Wait& wait : long_waits) {
    const std::size_t others = waiters[wait.path] - 1;
    log_.warn(fmt::format(
        "{} has waited {} s for the lock {}{}", ProcessName::of(wait.thread, wait.user).text(),
        (now - wait.since) / std::chrono::seconds(1), LockTable::read().lock_with_holder(root_, wait.path),
        others > 0 ? fmt::format("; behind it in line: {}", others) : ""));
  }
}

}  // namespace storhfs
