#pragma once

#include "engine/util/unique_fd.h"
#include "fusefs/tasks/task_wire.h"

namespace storhfs {

// A command's end of task_wire.h.

UniqueFd open_tasks(const std::string& mount_point, bool changes);
/// Prints what the daemon says, and returns the exit status.
int relay(const UniqueFd& tasks, std::string_view command, std::string message);

}  // namespace storhfs
