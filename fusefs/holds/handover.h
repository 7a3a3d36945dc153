#pragma once

#include "engine/os/directory.h"
#include "engine/util/log.h"
#include "fusefs/holds/holdings.h"
#include "fusefs/holds/limits.h"

namespace storhfs {

/// Carries what processes hold over an unmount, to the next mount of the same store at the same place.
///
/// Pids mean something only on this machine until it restarts, so the file is in /dev/shm. Each daemon makes
/// an empty one when it starts. That tells its successor to wait, since umount returns before the daemon has
/// ended. A failure is logged, and stops no mount.
class Handover : Pinned {
 public:
  /// Takes over what the last daemon left.
  Handover(Os& os, Log& log, const std::string& root, const std::string& mount_point, Holdings& holdings,
           std::string place = "/dev/shm");
  /// Leaves what is held now.
  ~Handover();

 private:
  /// Returns false if a daemon of this mount is still at work.
  bool take_over(const Directory& directory, const std::string& name);
  void tidy_other_mounts(const Directory& directory) const;

  Log& log_;
  Holdings& holdings_;
  std::string place_;
  std::optional<Directory> directory_;
  /// Of all this user's files in this pid namespace; and of those for this mount.
  std::string own_prefix_;
  std::string mount_prefix_;
  std::string name_;
};

}  // namespace storhfs
