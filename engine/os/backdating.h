#pragma once

#include <string>

#include "engine/util/time.h"

namespace storhfs {

// storh trusts its cache while a record's size and the second of its mtime stay the same. So a version that
// would share its second with an earlier one is *backdated*: its file gets a second long ago, and an extended
// attribute keeps the true mtime. A later second would hide the write that the application makes then.

/// Whether a file with this mtime on disk may be backdated.
bool may_be_backdated(WallTime on_disk);
/// The true mtime of such a file.
WallTime true_mtime(const std::string& path, WallTime on_disk);
/// Notes the true mtime, and returns the one to give the file.
WallTime backdate(const std::string& path, WallTime mtime);

}  // namespace storhfs
