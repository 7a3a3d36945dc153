#pragma once

#include "engine/bulk/undo/undo_choice.h"
#include "fusefs/commands/task_wire.h"

namespace storhfs {

/// Throws EINVAL for a value that makes no sense.
Selectors selectors_of(const TaskRequest& request, WallTime now);

}  // namespace storhfs
