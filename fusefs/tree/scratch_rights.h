#pragma once

#include <string>
#include "fusefs/tree/volume.h"

namespace storhfs {

/// Throws EACCES unless the caller has `rights` on the scratch file at `path`, and may be in the directory
/// where it shows. They must be able to read the record that we made it a copy of. Someone else's is mostly a
/// copy too, so they must also be able to get at the records, and to read the one whose id is in its name.
void require_scratch_access(const Volume& volume, const Caller& caller, const std::string& path,
                            unsigned rights);

}  // namespace storhfs
