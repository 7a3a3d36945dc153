#pragma once

#include "engine/durable/durable_tree.h"

namespace storhfs {

/// Removes the temporary files that storh's own sweep would, and returns how many. Only under the
/// collection's lock, which makes that safe even where a pid is another machine's.
std::uint64_t sweep_storhs_leftovers(const Directory& root, const std::string& path, Depth depth);

}  // namespace storhfs
