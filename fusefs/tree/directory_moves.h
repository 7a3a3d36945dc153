#pragma once

#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

/// Renames a directory in which the application cannot be writing, since no collection is in it or below it.
/// One of the two places at least is in the store. Throws EPERM for any other directory of the store, and
/// EXDEV where `mv` may safely copy.
void move_directory(const Volume& volume, const Caller& caller, const Place& from, const Place& to);

/// Empty unless `from` is a scratch directory with anything in it, and `to` is in the store. It then frees
/// the name, and returns its path for adopt_directory().
std::optional<std::string> make_way_for_adoption(const Volume& volume, const Caller& caller,
                                                 const Place& from, const Place& to);

/// Has the kernel's inode for `old_node`, which now is `name` in `parent`, stand for `new_node`.
void follow_rename(const Volume& volume, Node& old_node, std::shared_ptr<Node> new_node, NodeId parent,
                   const std::string& name);

/// Whether a directory in this place is, or would be, one of the store.
bool names_store_directory(const Place& place);

/// For the store's directory at `path` that is to take the place of a scratch directory. It is like `parent`,
/// but shuts out the group or the others if the scratch directory does, and may be its maker's. Throws if the
/// caller could not fill it, or give it what was chosen for the scratch directory.
Ownership successors_ownership(const Caller& caller, const ScratchEntry& scratch, Ownership parent,
                               const std::string& path);

}  // namespace storhfs
