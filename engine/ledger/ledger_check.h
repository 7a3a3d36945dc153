#pragma once

#include "engine/collection/reports.h"
#include "engine/format/ledger_format.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// Checks every line of a log or a queue. A torn tail is no problem: whoever writes next cuts it.
Verdict verify_ledger(const Caller& caller, const Directory& root, LedgerFormat& format);
Statistics measure_ledger(const Directory& root, LedgerFormat& format,
                          std::span<const std::string_view> states);

}  // namespace storhfs
