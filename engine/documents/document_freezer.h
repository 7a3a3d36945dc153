#pragma once

#include "engine/snapshot/freezer.h"
#include "engine/store/engines.h"

namespace storhfs {

/// Links the records and the index manifest. The index files are left out: views scan without them.
std::unique_ptr<Freezer> make_document_freezer(Workspace& workspace, const Site& site, DirectoryMirror& top);

}  // namespace storhfs
