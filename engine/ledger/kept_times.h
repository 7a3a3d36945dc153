#pragma once

#include "engine/ledger/replay.h"

namespace storhfs {

// A log's lines have no times, so a record's mtime is what the mount saw as it followed the log. A snapshot
// keeps those that its own replay would not arrive at.

class Ledger;

std::string kept_times_path(const LedgerFormat& format);
/// `root` and `format` are the snapshot's.
void keep_times(const Directory& root, LedgerFormat& format, Ledger& live);
void restore_times(const Directory& root, const LedgerFormat& format, Replay& replay);

}  // namespace storhfs
