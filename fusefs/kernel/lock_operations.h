#pragma once

struct fuse_lowlevel_ops;

namespace storhfs {

/// Has the kernel pass flock and fcntl locks on to us.
void add_lock_operations(fuse_lowlevel_ops& operations);

}  // namespace storhfs
