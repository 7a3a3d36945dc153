#pragma once

#include "engine/snapshot/freezer.h"
#include "engine/store/engines.h"

namespace storhfs {

/// Links the files that are sealed, and copies the one that is appended to.
std::unique_ptr<Freezer> make_ledger_freezer(Workspace& workspace, const Site& site, DirectoryMirror& top);

}  // namespace storhfs
