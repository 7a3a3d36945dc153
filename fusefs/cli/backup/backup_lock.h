#pragma once

#include "fusefs/cli/task_relay.h"

namespace storhfs {

/// A lock in the store, so that it holds against backups through any mount. It lasts until every process that
/// has its descriptor has ended.
class BackupLock {
 public:
  /// Empty if it is busy.
  static std::optional<BackupLock> try_take(const std::string& mount_point, const std::string& name);
  /// It says so if it has to wait. `what` names the holder.
  static BackupLock take(const Caller& user, const std::string& mount_point, const std::string& name,
                         std::string_view what);

  [[nodiscard]] int descriptor() const { return task_.get(); }
  [[nodiscard]] const std::string& root() const { return store_.root; }
  /// Empty if the store has none yet.
  [[nodiscard]] const std::string& store_id() const { return store_.id; }

 private:
  BackupLock(UniqueFd task, BackupLockRequest::Answer store)
      : task_(std::move(task)), store_(std::move(store)) {}

  UniqueFd task_;
  BackupLockRequest::Answer store_;
};

/// A snapshot that is needed only while a command runs. The command holds the lock of the same name.
class TemporarySnapshot : Pinned {
 public:
  /// The same for each run with this `purpose`, such as a destination.
  static std::string name_for(std::string_view purpose);

  /// It drops those that killed commands have left, and takes none itself.
  TemporarySnapshot(const std::string& mount_point, std::string name);
  ~TemporarySnapshot();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The snapshots that it has found and left.
  [[nodiscard]] const std::vector<std::string>& others() const { return others_; }
  void take() const;
  /// Throws if that fails, which the destructor cannot.
  void drop() const;

 private:
  std::string snapshots_;
  std::string name_;
  std::vector<std::string> others_;
};

}  // namespace storhfs
