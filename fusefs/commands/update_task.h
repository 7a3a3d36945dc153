#pragma once

#include <memory>

#include "fusefs/commands/task.h"

namespace storhfs {

/// `storhfs update`.
std::unique_ptr<Task> make_update_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request);

}  // namespace storhfs
