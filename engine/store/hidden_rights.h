#pragma once

#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"
#include "engine/os/ownership.h"

namespace storhfs {

/// Gives `owner`, which is for a directory, to all of a collection's directories and files whose rights the
/// mount does not show: buckets, indexes and locks. The caller holds the collection's lock.
void give_hidden_files_to(const Directory& root, const Site& site, const Ownership& owner);

}  // namespace storhfs
