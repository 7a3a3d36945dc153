#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// At `path` from the root.
void make_store_directory(const Caller& caller, Store& store, const std::string& path,
                          const Ownership& owner);
void make_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name, mode_t mode);
/// Removes an empty plain directory or an empty collection.
void remove_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name);

}  // namespace storhfs
