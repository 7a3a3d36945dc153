#pragma once

#include "engine/util/mutex.h"
#include "fusefs/vfs/types.h"

#include <atomic>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

namespace storhfs {

/// A lock that a program takes with flock or fcntl. The two families do not see each other.
struct AdvisoryLock {
  enum class Family : std::uint8_t { kFlock, kFcntl };
  enum class Type : std::uint8_t { kNone, kShared, kExclusive };
  static constexpr std::uint64_t kEnd = UINT64_MAX;

  Family family = Family::kFlock;
  Type type = Type::kNone;
  LockOwner owner{};
  HandleId handle{};  ///< Through which it was taken.
  pid_t process = 0;
  std::uint64_t start = 0;
  std::uint64_t end = kEnd;  ///< The first byte after it.
};

/// The advisory locks on the mount's files. The kernel would keep them by node, and each version of a record
/// has a node of its own. So they are kept here by st_ino, which stays the same. Thread-safe.
class AdvisoryLocks : Pinned {
 public:
  using Inode = std::uint64_t;

  /// `on_release` is called, without our mutex, whenever a waiting lock may have become possible.
  explicit AdvisoryLocks(std::function<void()> on_release) : on_release_(std::move(on_release)) {}

  [[nodiscard]] bool empty() const { return files_locked_ == 0; }
  /// Another owner's lock that stands in the way.
  [[nodiscard]] std::optional<AdvisoryLock> conflict(Inode file, const AdvisoryLock& wanted);
  /// Whether `wanted` would give up some of its owner's exclusive lock.
  [[nodiscard]] bool would_open_up(Inode file, const AdvisoryLock& wanted);
  /// Takes, changes or with kNone releases a lock. Returns false if there is a conflict.
  bool set(Inode file, const AdvisoryLock& wanted);
  /// Releases all that were taken through a handle.
  void release(HandleId handle);

 private:
  std::function<void()> on_release_;
  std::atomic<std::size_t> files_locked_ = 0;
  Mutex mutex_;
  std::unordered_map<Inode, std::vector<AdvisoryLock>> locks_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
