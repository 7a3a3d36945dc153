#pragma once

#include "fusefs/tree/writable_directory.h"

namespace storhfs {

/// rename(2), between any two kinds of place.
void move_entry(const Volume& volume, const Caller& caller, const Place& from, const Place& to);
/// link(2). Between scratch files it is a link; to or from a record, a copy.
void link_file(const Volume& volume, const Caller& caller, Node& source, const Place& to);

}  // namespace storhfs
