#pragma once

#include <cstdint>
#include <span>

#include "fusefs/tasks/task_wire.h"

namespace storhfs {

enum class TaskEffect : std::uint8_t {
  kReads,
  /// It may end anywhere, since running it again does no harm.
  kErases,
  /// Its user must learn how far it got. So it outlasts a failure of its output, and after Ctrl-C it still
  /// reports.
  kWrites,
};

/// Has the mount's daemon carry out the request, prints what the daemon says, and returns the exit status.
/// See task_wire.h.
int relay_task(const std::string& mount_point, TaskRequest request, TaskEffect effect);

/// The same for a task that answers with names and values. Throws its complaint if it fails.
TaskRequest ask_daemon(const std::string& mount_point, TaskRequest request, TaskEffect effect);

/// Adds a "given" and a "path" for each PATH of a command, and returns the one mount that they are in.
std::string add_paths(TaskRequest& request, std::span<const std::string> paths);

}  // namespace storhfs
