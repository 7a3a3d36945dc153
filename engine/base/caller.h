#pragma once

#include <sys/types.h>

#include "engine/base/pinned.h"

namespace storhfs {

/// Who an operation is done for.
class Caller : Pinned {
 public:
  Caller(uid_t uid, gid_t gid, pid_t thread) : uid_(uid), gid_(gid), thread_(thread) {}
  virtual ~Caller() = default;

  [[nodiscard]] uid_t uid() const { return uid_; }
  [[nodiscard]] gid_t gid() const { return gid_; }
  /// Only a hint: 0 when the caller is outside our pid namespace.
  [[nodiscard]] pid_t thread() const { return thread_; }

  [[nodiscard]] virtual bool in_group(gid_t group) const { return group == gid_; }
  /// Whether the caller has given up waiting.
  [[nodiscard]] virtual bool interrupted() const { return false; }

 private:
  uid_t uid_;
  gid_t gid_;
  pid_t thread_;
};

}  // namespace storhfs
