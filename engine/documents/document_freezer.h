#pragma once

#include "engine/os/directory.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {

/// Links the records and the index manifest. The index files are left out: views scan without them.
std::unique_ptr<Freezer> make_document_freezer(const Directory& root, const Site& site, DirectoryMirror& top);

}  // namespace storhfs
