#pragma once

#include "fusefs/vfs/handle_table.h"
#include "fusefs/vfs/invalidation_queue.h"
#include "fusefs/vfs/node_table.h"
#include "fusefs/vfs/read_ahead.h"

namespace storhfs {

/// What the kernel holds of the mount, and the ways to change that.
struct KernelState : Pinned {
  explicit KernelState(KernelCache& cache) : invalidations(cache), first_pages(cache, nodes) {}

  InvalidationQueue invalidations;
  NodeTable nodes;
  HandleTable handles;
  FirstPages first_pages;
};

}  // namespace storhfs
