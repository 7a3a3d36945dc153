#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// For a directory that `maker` makes with the rights `like_parent`. Only its owner can give it a mode and
/// times, as copying tools do. So it is the maker's, unless that is root, or the parent's owner would lose a
/// right although the maker has chosen no rights.
Ownership owned_by_maker(const Ownership& like_parent, uid_t maker, bool has_chosen);

/// At `path` from the root.
void make_store_directory(const Caller& caller, Store& store, const std::string& path,
                          const Ownership& owner);
void make_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name, mode_t mode);
/// Removes an empty plain directory or an empty collection.
void remove_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name);

}  // namespace storhfs
