#pragma once

#include "fusefs/tree/record_files.h"
#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

// Renames and links with a record's file at one end or both. A refused one leaves its source where it is.

/// `to` is a record's file or a scratch file.
void move_record_file(const Caller& caller, const Place& from, const Place& to);
void copy_record_file(const Caller& caller, RecordFiles& names, const RecordOrDescription& name,
                      const Presentation& presentation, const Place& to);

enum class Transfer : std::uint8_t { kCopy, kMove };
/// `to` is a record's file.
void save_scratch_file(const Caller& caller, const ScratchEntry& source, const Place& to, Transfer transfer);

}  // namespace storhfs
