#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/durable/durable_tree.h"
#include "engine/format/ledger_format.h"

namespace storhfs {

/// Cuts each file at its first bad line, once what goes is safe in the state directory. Only under the lock.
Repairs cut_bad_lines(const Caller& caller, DurableTree& tree, LedgerFormat& format, const Ownership& owner,
                      std::string_view filler);

/// Puts `filler` in the place of all from `offset` on, durably. In place, since the application may have the
/// file open.
void cut_tail(const File& file, std::uint64_t offset, std::string_view filler);

}  // namespace storhfs
