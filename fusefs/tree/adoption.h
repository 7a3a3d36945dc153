#pragma once

#include "fusefs/tree/volume.h"

namespace storhfs {

/// A new directory whose name starts with a dot is scratch, but a backup may hold a collection of such a
/// name. So when such a directory gets a description, it moves into the store with all that it holds.
/// `written` is any scratch file or directory that has just been written or renamed. The caller holds no
/// Place.
void adopt_dotted_collection(const Volume& volume, const Caller& caller, const std::string& written);

/// For a rename: moves the scratch directory `from` into the store as `to`, with all that it holds. The
/// caller holds no Place.
void adopt_directory(const Volume& volume, const Caller& caller, const std::string& from,
                     const std::string& to);

}  // namespace storhfs
