#pragma once

#include <map>
#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"
#include "engine/os/ownership.h"

namespace storhfs {

/// Gives `owner`, which is for a directory, to all of a collection's directories and files whose rights the
/// mount does not show: buckets, indexes and locks. The caller holds the collection's lock.
void give_hidden_files_to(const Directory& root, const Site& site, const Ownership& owner);

/// The rights of a collection's directory, at "", and of those directories on the way to its records that
/// keep more people out. Empty if there is none of those.
using HiddenRights = std::map<std::string, Ownership>;
HiddenRights hidden_rights_of(const Directory& root, const Site& site);
/// For a copy of the collection's directory, which is all that guards the records there.
Ownership rights_for_copy(const HiddenRights& rights);
/// For `entries/` alone, in the place of all directories around the index files, which hold the records'
/// values. Empty unless they keep more people out than the collection's directory.
HiddenRights index_rights_of(const Directory& root, const Site& site);
/// Whether the path, from a collection, is that of a directory that has hidden rights.
bool has_hidden_rights(Engine engine, std::string_view path);

}  // namespace storhfs
