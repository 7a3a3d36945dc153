#pragma once

#include "engine/history/entry_codec.h"
#include "fusefs/tasks/task_wire.h"

namespace storhfs {

/// What --op, --since and --user choose.
struct Selectors {
  std::optional<OperationId> operation;
  std::optional<WallTime> since;
  std::optional<uid_t> user;

  /// Throws EINVAL for a value that makes no sense.
  static Selectors of(const TaskRequest& request, WallTime now);

  [[nodiscard]] bool admit(const EntryHead& head) const {
    return (!operation || head.operation == *operation) && (!since || head.time >= *since) &&
           (!user || head.user == *user);
  }
};

}  // namespace storhfs
