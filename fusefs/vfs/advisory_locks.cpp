#include "fusefs/vfs/advisory_locks.h"

#include <algorithm>
#include <utility>

namespace storhfs {
namespace {

using LockType = AdvisoryLock::Type;

bool locks_overlap(const AdvisoryLock& left, const AdvisoryLock& right) {
  return left.family == right.family && left.start < right.end && right.start < left.end;
}

std::optional<AdvisoryLock> conflict_among(const std::vector<AdvisoryLock>& held,
                                           const AdvisoryLock& wanted) {
  const auto found = std::ranges::find_if(held, [&](const AdvisoryLock& other) {
    return wanted.type != LockType::kNone && other.owner != wanted.owner && locks_overlap(other, wanted) &&
           (other.type == LockType::kExclusive || wanted.type == LockType::kExclusive);
  });
  return found == held.end() ? std::nullopt : std::optional(*found);
}

/// Takes the range of `wanted` out of its owner's locks. Returns whether they had any of it.
bool cut_out(std::vector<AdvisoryLock>& held, const AdvisoryLock& wanted) {
  bool cut = false;
  for (const AdvisoryLock& lock : std::exchange(held, {})) {
    if (lock.owner != wanted.owner || !locks_overlap(lock, wanted)) {
      held.push_back(lock);
      continue;
    }
    cut = true;
    if (lock.start < wanted.start) held.emplace_back(lock).end = wanted.start;
    if (lock.end > wanted.end) held.emplace_back(lock).start = wanted.end;
  }
  return cut;
}

}  // namespace

std::optional<AdvisoryLock> AdvisoryLocks::conflict(Inode file, const AdvisoryLock& wanted) {
  const Lock lock(mutex_);
  const auto found = locks_.find(file);
  return found == locks_.end() ? std::nullopt : conflict_among(found->second, wanted);
}

bool AdvisoryLocks::would_open_up(Inode file, const AdvisoryLock& wanted) {
  const Lock lock(mutex_);
  const auto found = locks_.find(file);
  return wanted.type != LockType::kExclusive && found != locks_.end() &&
         std::ranges::any_of(found->second, [&](const AdvisoryLock& held) {
           return held.owner == wanted.owner && held.type == LockType::kExclusive &&
                  locks_overlap(held, wanted);
         });
}

bool AdvisoryLocks::set(Inode file, const AdvisoryLock& wanted) {
  Lock lock(mutex_);
  std::vector<AdvisoryLock>& held = locks_[file];
  const bool granted = !conflict_among(held, wanted);
  // As on Linux, flock gives up the old lock first, so that two owners who both upgrade do not deadlock.
  const bool released = (granted || wanted.family == AdvisoryLock::Family::kFlock) && cut_out(held, wanted);
  if (granted && wanted.type != LockType::kNone) held.push_back(wanted);
  if (held.empty()) locks_.erase(file);
  files_locked_ = locks_.size();
  lock.unlock();
  if (released) on_release_();
  return granted;
}

void AdvisoryLocks::release(HandleId handle) {
  if (empty()) return;
  std::size_t released = 0;
  Lock lock(mutex_);
  for (auto at = locks_.begin(); at != locks_.end();) {
    released += std::erase_if(at->second, [&](const AdvisoryLock& held) { return held.handle == handle; });
    at = at->second.empty() ? locks_.erase(at) : std::next(at);
  }
  files_locked_ = locks_.size();
  lock.unlock();
  if (released > 0) on_release_();
}

}  // namespace storhfs
