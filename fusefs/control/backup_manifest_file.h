#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

// The manifest at the top of the snapshot that `backup --exec` runs in, so that any program copies it.

void keep_manifest(const Directory& snapshot, std::string_view text, const Ownership& rights);
std::optional<Entry> lookup_manifest(DirectoryNode& top, const Caller& caller, std::string_view name);

}  // namespace storhfs
