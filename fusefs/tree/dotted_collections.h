#pragma once

#include "fusefs/tree/place.h"
#include "fusefs/tree/volume.h"

namespace storhfs {

/// A new directory whose name starts with a dot is scratch, but a backup may hold a collection of such a
/// name. So when a description is renamed into one that has no other file, as rsync does first, it becomes
/// that collection. Returns whether this rename was such a one.
bool make_dotted_collection(const Volume& volume, const Caller& caller, const Place& from, const Place& to);

}  // namespace storhfs
