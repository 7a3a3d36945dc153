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
/// Whether we are an ordinary user whose rights in the store may come from an ACL, at its top or just below.
bool may_depend_on_acls(const std::string& root);

}  // namespace storhfs
