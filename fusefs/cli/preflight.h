#pragma once

#include <string>

#include "fusefs/cli/mount_options.h"

namespace storhfs {

// Checks made before anything starts. Each failure is one line with the cause and the cure.

/// The absolute path of a store's root, without symlinks.
std::string checked_root(const std::string& path);
/// The same for the mount point. `options.root` is checked already.
std::string checked_mount_point(const MountOptions& options);
void check_fuse_is_usable(const MountOptions& options);

}  // namespace storhfs
