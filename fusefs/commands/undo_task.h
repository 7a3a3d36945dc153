#pragma once

#include "fusefs/commands/task_path.h"

namespace storhfs {

/// `storhfs undo`.
std::unique_ptr<Task> make_undo_task(const Caller& caller, const TaskServices& services, TaskPath path,
                                     const TaskRequest& request);

}  // namespace storhfs
