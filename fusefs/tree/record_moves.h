#pragma once

#include "fusefs/tree/saved_names.h"
#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

// Renames and links with a saved name at one end or both. A refused one leaves its source where it is.

/// `to` is a saved name or a scratch file.
void move_saved(const Caller& caller, const Place& from, const Place& to);
void copy_saved(const Caller& caller, SavedNames& names, const SavedName& name,
                const Presentation& presentation, const Place& to);

enum class Transfer : std::uint8_t { kCopy, kMove };
/// `to` is a saved name.
void save_scratch_file(const Caller& caller, const ScratchEntry& source, const Place& to, Transfer transfer);

}  // namespace storhfs
