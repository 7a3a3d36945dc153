#pragma once

#include "engine/os/directory.h"

namespace storhfs {

/// Whether storh, which follows symlinks, would reach records through the symlink at `path`, and by no other
/// way. `is_scanned` says that the link is somewhere under a document collection's data/.
bool leads_to_records(const Directory& root, const std::string& path, bool is_scanned);

}  // namespace storhfs
