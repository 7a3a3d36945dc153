#pragma once

#include "fusefs/vfs/content_cache.h"
#include "fusefs/vfs/handle_table.h"
#include "fusefs/vfs/invalidation_queue.h"
#include "fusefs/vfs/node_table.h"
#include "fusefs/vfs/prefetcher.h"
#include "fusefs/vfs/read_ahead.h"
#include "fusefs/vfs/steady_nodes.h"

namespace storhfs {

/// What the kernel holds of the mount, and the ways to change that.
struct KernelState : Pinned {
  KernelState(KernelCache& cache, bool with_opens, std::size_t content_bytes)
      : sees_opens(with_opens),
        invalidations(cache),
        steady(nodes, sees_opens),
        first_pages(cache, nodes),
        prefetcher(cache),
        contents(content_bytes) {}

  /// False with `zero_open`.
  const bool sees_opens;
  InvalidationQueue invalidations;
  NodeTable nodes;
  SteadyNodes steady;
  HandleTable handles;
  FirstPages first_pages;
  Prefetcher prefetcher;
  ContentCache contents;
};

}  // namespace storhfs
