#pragma once

#include <string>
#include "fusefs/tree/volume.h"

namespace storhfs {

/// Throws EACCES unless the caller has `rights` on the scratch file at `path`, and may be in the directory
/// where it shows. Someone else's is mostly a copy of a record, so they must also be able to get at the
/// records, and to read the one whose id is in its name.
void require_scratch_access(const Volume& volume, const Caller& caller, const std::string& path,
                            unsigned rights);

}  // namespace storhfs
