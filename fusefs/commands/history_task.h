#pragma once

#include "fusefs/commands/task_path.h"

namespace storhfs {

/// `storhfs history`.
std::unique_ptr<Task> make_history_task(const Caller& caller, const TaskServices& services, TaskPath path,
                                        const TaskRequest& request);

}  // namespace storhfs
