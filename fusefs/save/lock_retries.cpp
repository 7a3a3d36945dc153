#include "fusefs/save/lock_retries.h"

#include <algorithm>

#include "fusefs/save/limits.h"

namespace storhfs {

std::optional<LockRetries::Wait> LockRetries::take_wait(pid_t thread) {
  const Lock lock(mutex_);
  auto taken = waits_.extract(thread);
  return taken && taken.mapped().expires > os_.now() ? std::optional(std::move(taken.mapped()))
                                                     : std::nullopt;
}

bool LockRetries::has_waiters(const LockBusy& busy) {
  const Lock lock(mutex_);
  return std::ranges::any_of(waits_,
                             [&](const auto& wait) { return wait.second.busy.path() == busy.path(); });
}

void LockRetries::run(const Caller& caller, NodeId directory, Work work) {
  Seen seen;
  // The kernel tries only twice, and a caller without a thread id could not be told from others.
  if (auto earlier = take_wait(caller.thread()); earlier || caller.thread() == 0 || caller.has_waited()) {
    work(CallerWithLock(caller, earlier ? std::move(earlier->lock) : nullptr),
         earlier ? earlier->seen : seen);
    return;
  }
  try {
    try {
      work(caller, seen);
    } catch (const LockBusy& busy) {
      if (has_waiters(busy)) throw;
      work(CallerWithPatience(caller, save_limits::kPatienceInKernelLock), seen);
    }
  } catch (const LockBusy& busy) {
    {
      const Lock lock(mutex_);
      waits_.insert_or_assign(caller.thread(), Wait{Stage::kSentBack, directory, busy, std::move(seen),
                                                    os_.now() + save_limits::kTimeToComeBack});
    }
    invalidations_.drop_attributes(directory);
    throw Error(ESTALE, "the store is locked");
  }
}

bool LockRetries::pass(const Caller& caller, NodeId directory) {
  Lock lock(mutex_);
  if (waits_.empty()) return true;
  std::erase_if(waits_, [now = os_.now()](const auto& wait) { return wait.second.expires <= now; });
  const auto own = waits_.find(caller.thread());
  if (own == waits_.end() || own->second.directory != directory || own->second.stage != Stage::kSentBack)
    return std::ranges::none_of(waits_, [&](const auto& wait) { return wait.second.directory == directory; });

  own->second.expires = kNever;  // The waiting room runs this request again, even if it is interrupted.
  const LockBusy busy = own->second.busy;
  lock.unlock();
  try {
    keep_for(caller.thread(), FileLock::take_existing(caller, busy.root(), busy.path()));
  } catch (const Error&) {
    take_wait(caller.thread());
    throw;
  }
  return false;
}

void LockRetries::keep_for(pid_t thread, LockPtr lock) {
  const Lock guard(mutex_);
  const auto wait = waits_.find(thread);
  if (wait == waits_.end()) return;
  wait->second.stage = Stage::kComingBack;
  wait->second.expires = os_.now() + save_limits::kTimeToComeBack;
  scheduler_.after(save_limits::kLongestKept, [this, thread, kept = std::weak_ptr(lock)] {
    const Lock again(mutex_);
    if (const auto late = waits_.find(thread); late != waits_.end() && late->second.lock == kept.lock()) {
      late->second.lock.reset();
      late->second.seen = {};  // The second attempt may have ended at its lookup.
    }
  });
  wait->second.lock = std::move(lock);
}

void LockRetries::clear() {
  const Lock lock(mutex_);
  waits_.clear();
}

}  // namespace storhfs
