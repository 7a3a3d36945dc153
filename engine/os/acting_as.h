#pragma once

#include <sys/fsuid.h>
#include "engine/util/pinned.h"

namespace storhfs {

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
