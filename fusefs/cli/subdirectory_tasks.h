#pragma once

#include "fusefs/commands/task_node.h"

namespace storhfs {

/// `.storhfs/ask` or `.storhfs/change` of a subdirectory, for whoever sees only a bind mount of that. A PATH
/// starts at the subdirectory, and only the tasks run that can reach nothing outside it.
std::shared_ptr<Node> make_subdirectory_tasks(const TaskServices& services, Identity identity,
                                              TaskNode::Access access);

}  // namespace storhfs
