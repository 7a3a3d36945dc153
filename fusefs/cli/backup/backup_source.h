#pragma once

#include "engine/backup/backup_check.h"
#include "engine/os/temporary_file.h"
#include "fusefs/cli/backup/backup_lock.h"
#include "fusefs/cli/tree_operand.h"

namespace storhfs {

/// A backup that the user has named. One on another machine is first copied to a temporary directory.
class ReachedBackup : Pinned {
 public:
  ReachedBackup(const Caller& user, const Arguments& arguments, const std::string& given);
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  Os os_;
  std::optional<TemporaryDirectory> copy_;
  std::string path_;
};

/// A restore's SOURCE in a mount, held still. A live directory is read from a snapshot that is taken for
/// that.
class SourceInMount : Pinned {
 public:
  /// `purpose` tells this restore from others.
  SourceInMount(const Caller& user, const TreeOperand& source, const std::string& path,
                std::string_view purpose);

  /// Where its records show as they are stored.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Empty unless it is a directory in a snapshot.
  [[nodiscard]] const std::optional<Manifest>& manifest() const { return manifest_; }
  [[nodiscard]] bool is_in_snapshot() const { return is_in_snapshot_; }
  /// Once it has been read. The application's replaced records take space for as long as the snapshot lasts.
  void release() { snapshot_.reset(); }

 private:
  std::optional<BackupLock> lock_;
  std::optional<TemporarySnapshot> snapshot_;
  std::string path_;
  std::optional<Manifest> manifest_;
  bool is_in_snapshot_ = false;
};

}  // namespace storhfs
