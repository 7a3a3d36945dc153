#pragma once

#include "fusefs/commands/task.h"

namespace storhfs {

/// `storhfs snapshot --list`. It counts only the records that the caller may list.
std::unique_ptr<Task> make_snapshot_list_task(const Caller& caller, const TaskServices& services,
                                              const TaskRequest& request);

}  // namespace storhfs
