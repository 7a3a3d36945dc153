#pragma once

#include "engine/ledger/ledgers.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {

/// Links the files that are sealed, and copies the one that is appended to.
std::unique_ptr<Freezer> make_ledger_freezer(Ledgers& ledgers, const Site& site, DirectoryMirror& top);

}  // namespace storhfs
