#pragma once

#include <span>

#include "engine/durable/durable_tree.h"
#include "engine/os/caller.h"

namespace storhfs {

// An old copy of a record is shown only to those whom the store lets read the record now. Once a file or
// directory is gone, the rights that it last had stand in for it. They are noted in the state directory.

/// Notes, durably, the rights that these paths have now. Call it before removing them. Call it after a change
/// of their rights too, since the application may be the one to remove them.
void keep_last_rights(DurableTree& tree, std::span<const std::string> paths);

/// As require_access(), but a missing part of the path counts with its last rights.
void require_last_access(const Caller& caller, const Directory& root, const std::string& path,
                         unsigned rights);
bool has_last_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights);

}  // namespace storhfs
