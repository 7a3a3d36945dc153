#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/collection/reports.h"
#include "engine/durable/durable_tree.h"
#include "engine/format/ledger_format.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// Checks every line of a log or a queue. A torn tail is no problem: whoever writes next cuts it.
CheckReport verify_ledger(const Caller& caller, const Directory& root, LedgerFormat& format);
Statistics measure_ledger(const Directory& root, LedgerFormat& format,
                          std::span<const std::string_view> states);

/// Cuts each file at its first bad line, once what goes is safe in the state directory. Only under the lock.
Repairs cut_bad_lines(const Caller& caller, DurableTree& tree, LedgerFormat& format, const Ownership& owner,
                      std::string_view filler);

/// Puts `filler` in the place of all from `offset` on, durably. In place, since the application may have the
/// file open.
void cut_tail(const File& file, std::uint64_t offset, std::string_view filler);

}  // namespace storhfs
