#pragma once

#include <sys/fsuid.h>

#include "engine/os/file.h"
#include "engine/util/pinned.h"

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

/// While it exists, this thread's new files belong to another user and group, if we may do that.
class ActingAs : Pinned {
 public:
  ActingAs(uid_t uid, gid_t gid)
      : earlier_gid_(static_cast<gid_t>(::setfsgid(gid))),
        earlier_uid_(static_cast<uid_t>(::setfsuid(uid))),
        // The calls report no failure, but return the value from before.
        succeeded_(static_cast<gid_t>(::setfsgid(gid)) == gid && static_cast<uid_t>(::setfsuid(uid)) == uid) {
  }
  ~ActingAs() {
    ::setfsuid(earlier_uid_);
    ::setfsgid(earlier_gid_);
  }

  [[nodiscard]] bool succeeded() const { return succeeded_; }

 private:
  gid_t earlier_gid_;
  uid_t earlier_uid_;
  bool succeeded_;
};

}  // namespace storhfs
