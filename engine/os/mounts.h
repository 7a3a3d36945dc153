#pragma once

#include <map>
#include <set>
#include <string>

namespace storhfs {

struct StorhfsMount {
  /// The same for all mounts that one daemon serves.
  std::string device;
  /// What a bind mount shows, from the top of the filesystem. Empty for all of it.
  std::string part;
  bool is_read_only = false;
};

/// By mount point: where a storhfs is mounted and in sight, even a dead one.
std::map<std::string, StorhfsMount> storhfs_mounts();
std::set<std::string> storhfs_mount_points();

}  // namespace storhfs
