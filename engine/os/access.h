#pragma once

#include <string>

#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/os/ownership.h"

namespace storhfs {

/// Whether the backing filesystem checks this caller by itself, or would not check them at all.
bool needs_no_check(const Caller& caller);

/// Whether `caller` has `rights` (R_OK, W_OK, X_OK) on `file`, by its mode and its ACL.
bool has_access(const Caller& caller, const File& file, unsigned rights);

/// Throws EACCES unless `caller` could walk from `root` to `path` and has `rights` on it. The kernel checks
/// what the mount shows; this checks the directories that the mount hides, and ACLs. The walk ends without
/// complaint where the path does.
void require_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights);

bool may_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights);

/// Throws EACCES unless `caller` could make entries in `directory`, or where it would have to be made.
void require_write_in(const Caller& caller, const Directory& root, std::string directory);

/// By owner, group and mode alone, for what has no file to ask.
bool mode_lets_read(const Caller& caller, const Ownership& owner);

}  // namespace storhfs
