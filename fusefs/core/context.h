#pragma once

#include "engine/store.h"
#include "fusefs/core/handle_table.h"
#include "fusefs/core/invalidation_queue.h"
#include "fusefs/core/metadata_cache.h"
#include "fusefs/core/node_table.h"
#include "fusefs/core/request_counts.h"

namespace storhfs {

struct FilesystemOptions {
  CacheOptions cache;
  std::optional<Duration> cache_ttl;
};

/// What the nodes of one mount share.
struct Context : Pinned {
  Context(Store& mounted, KernelCache& kernel, const RequestCounts& counts, const FilesystemOptions& chosen)
      : store(mounted),
        requests(counts),
        options(chosen),
        scheduler(store.os(), store.log()),
        metadata(options.cache, store.os(), scheduler),
        invalidations(kernel) {}
  ~Context();

  /// Starts the background threads. Tests go without, and drive the watcher and the scheduler themselves.
  void start();
  /// Ends them. Requests must still be answered meanwhile.
  void stop();

  /// How long attributes may be trusted; empty for as long as no event comes.
  [[nodiscard]] std::optional<Duration> ttl(bool polled) const;

  Store& store;
  const RequestCounts& requests;
  const FilesystemOptions options;
  Scheduler scheduler;
  MetadataCache metadata;
  InvalidationQueue invalidations;
  NodeTable nodes;
  HandleTable handles;
};

}  // namespace storhfs
