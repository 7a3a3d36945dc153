#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/durable/durable_tree.h"
#include "engine/format/ledger_format.h"

namespace storhfs {

/// Cuts each file at its first bad line, once what goes is safe in the state directory. Only under the lock.
std::vector<Repairs::Cut> cut_bad_lines(const Caller& caller, DurableTree& tree, LedgerFormat& format,
                                        const Ownership& owner);

}  // namespace storhfs
