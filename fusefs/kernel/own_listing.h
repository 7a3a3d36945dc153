#pragma once

#include <string>
#include <string_view>

#include "engine/util/function_ref.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// Reads a directory of our own mount past the kernel's cache, for as long as `goes_on` says so. A failure
/// ends it. Call it on a thread that does nothing else, which gives up all the daemon's descriptors first:
/// after a kill -9 it would keep the connection open, and wait for its own reply for ever.
void list_own_directory(const std::string& path, Cookie after,
                        FunctionRef<bool(std::string_view name)> goes_on);

}  // namespace storhfs
