#pragma once

#include "engine/os/file.h"

namespace storhfs {

/// Whose a file is to be.
struct Ownership {
  uid_t uid;
  gid_t gid;
  mode_t mode;
  Acl acl;

  static Ownership of(const FileStat& stat) { return {stat.uid, stat.gid, stat.permissions()}; }
  static Ownership of(const File& file);
  /// For a file in a directory with this ownership.
  [[nodiscard]] Ownership for_file() const { return {uid, gid, mode & DEFFILEMODE, acl}; }

  /// Gives it to a file of ours, which keeps an ACL that it has inherited. A daemon that may not chown keeps
  /// group and mode, and throws EACCES if the owner would then lack `needed` (R_OK, W_OK, X_OK).
  void give_to(const File& file, unsigned needed) const;

  friend bool operator==(const Ownership&, const Ownership&) = default;
};

}  // namespace storhfs
