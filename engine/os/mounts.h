#pragma once

#include <set>
#include <string>

namespace storhfs {

/// Where a storhfs is mounted and in sight, even a dead one.
std::set<std::string> storhfs_mount_points();

}  // namespace storhfs
