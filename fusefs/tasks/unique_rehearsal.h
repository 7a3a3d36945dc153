#pragma once

#include "fusefs/tasks/record_undo.h"

namespace storhfs {

/// Fails those of the open undos that would clash on a unique value once all the others are made. A commit
/// finds such records one at a time, and starts again for each. `is_gone` says that a holder outside `undos`
/// will have given its values up.
void refuse_unique_clashes(const Caller& caller, const Directory& root, CollectionWriter& engine,
                           std::span<RecordUndo> undos, FunctionRef<bool(const RecordId&)> is_gone);

}  // namespace storhfs
