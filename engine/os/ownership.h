#pragma once

#include "engine/os/file.h"

namespace storhfs {

/// Whose a file is to be.
struct Ownership {
  uid_t uid;
  gid_t gid;
  mode_t mode;

  static Ownership of(const FileStat& stat) { return {stat.uid, stat.gid, stat.permissions()}; }
  /// For a file in a directory with this ownership.
  [[nodiscard]] Ownership for_file() const { return {uid, gid, mode & DEFFILEMODE}; }

  /// Gives it to a file of ours. A daemon that may not chown keeps group and mode, and throws EACCES if the
  /// owner would then lack `needed` (R_OK, W_OK, X_OK).
  void give_to(const File& file, unsigned needed) const;
};

}  // namespace storhfs
