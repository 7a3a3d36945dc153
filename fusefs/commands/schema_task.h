#pragma once

#include <memory>

#include "fusefs/commands/task.h"

namespace storhfs {

/// `storhfs schema`.
std::unique_ptr<Task> make_schema_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request);

}  // namespace storhfs
