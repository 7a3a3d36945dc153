#pragma once

#include <functional>

#include "fusefs/kernel/acl_operations.h"
#include "fusefs/vfs/filesystem.h"
#include "fusefs/vfs/request_counts.h"

struct fuse_lowlevel_ops;

namespace storhfs {

/// What libfuse passes to every callback.
struct Server {
  Filesystem& filesystem;
  RequestCounts& counts;
  AclChecks acl_checks;
  std::function<void()> on_init;
  std::atomic<bool> stopping = false;
};

fuse_lowlevel_ops make_operations(bool with_opens);

}  // namespace storhfs
