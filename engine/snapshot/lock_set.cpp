#include "engine/snapshot/lock_set.h"

#include "engine/durable/collection_lock.h"
#include "engine/snapshot/limits.h"
#include "engine/util/scope_exit.h"

namespace storhfs {

LockPtr LockSet::wait_for(const Site& site) {
  if (paths_.empty()) return lock_collection(caller_, tree_, site);
  try {
    return lock_collection(CallerWithPatience(caller_, Duration::zero()), tree_, site);
  } catch (const LockBusy&) {
    const ScopeExit spent([&, began = std::chrono::steady_clock::now()] {
      patience_ -= std::chrono::steady_clock::now() - began;
    });
    return lock_collection(CallerWithPatience(caller_, patience_), tree_, site);
  }
}

LockSet::Result LockSet::take(const Site& site) {
  if (paths_.contains(site.lock_path())) return Result::kHeld;
  try {
    LockPtr lock = wait_for(site);
    if (locks_.size() < snapshot_limits::kMostLockDescriptors || lock.use_count() > 1) {
      locks_.push_back(std::move(lock));
    } else {
      further_locks_.push_back(FileLock::without_descriptor(lock));
    }
  } catch (const LockBusy&) {
    if (paths_.empty()) throw;
    return Result::kBusy;
  } catch (const Error& error) {
    if (error.code() != ENOENT && error.code() != EBUSY) throw;
    return Result::kVanished;
  }
  paths_.insert(site.lock_path());
  return Result::kHeld;
}

}  // namespace storhfs
