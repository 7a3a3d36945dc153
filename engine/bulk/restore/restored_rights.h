#pragma once

#include "engine/os/caller.h"
#include "engine/os/ownership.h"

namespace storhfs {

// What is restored gets the store's owner unless root keeps the copy's. It lets in nobody whom its copy keeps
// out.

/// The copy's rights, for a file that would have the group `usual`. It keeps a group that they depend on, or
/// else is its owner's alone.
Ownership in_group(const Caller& caller, Ownership copied, gid_t usual);
/// For a new directory.
Ownership like_parent(const Caller& caller, const Ownership& parent, const Ownership& copied);

/// What a directory that exists needs. Empty if it keeps out whom its copy does.
AttributeChange closing_of_directory(const Caller& caller, const Ownership& present, Ownership copied);
AttributeChange closing_of_file(const Caller& caller, const Ownership& present, const Ownership& copied);

}  // namespace storhfs
