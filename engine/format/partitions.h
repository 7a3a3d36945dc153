#pragma once

#include <string>
#include <vector>
#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"
#include "engine/os/directory.h"

namespace storhfs {

// A partitioned log is ordinary logs at NAME/partitions/YYYY-MM-DD or NAME/partitions/YYYY-MM.

/// Oldest first; none if `path` is no such NAME.
std::vector<Site> partitions_of(const Directory& root, const std::string& path);

/// The partition for the time in `id`, which is daily or monthly as `sibling` is.
Site partition_for(const RecordId& id, const Site& sibling);

}  // namespace storhfs
