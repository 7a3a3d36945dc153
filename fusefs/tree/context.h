#pragma once

#include "engine/query/field_cache.h"
#include "engine/store/store.h"
#include "fusefs/save/editors.h"
#include "fusefs/save/lock_waits.h"
#include "fusefs/save/scratch_space.h"
#include "fusefs/tree/metadata_cache.h"
#include "fusefs/tree/reserved_name.h"
#include "fusefs/vfs/filesystem.h"
#include "fusefs/vfs/first_pages.h"
#include "fusefs/vfs/handle_table.h"
#include "fusefs/vfs/invalidation_queue.h"
#include "fusefs/vfs/node_table.h"
#include "fusefs/vfs/read_ahead.h"
#include "fusefs/vfs/request_counts.h"

namespace storhfs {

struct FilesystemOptions {
  CacheOptions cache;
  std::optional<Duration> cache_ttl;
  std::size_t view_cache_bytes = std::size_t{64} << 20U;
  bool zero_open = false;
  WriteOptions write;
};

/// What the nodes of one mount share.
struct Context : Pinned {
  Context(Store& mounted, KernelCache& kernel, const RequestCounts& counts, const FilesystemOptions& chosen,
          ReservedNames names)
      : store(mounted),
        reserved_names(std::move(names)),
        requests(counts),
        options(chosen),
        scheduler(store.os(), store.log()),
        metadata(options.cache, store.os(), scheduler),
        invalidations(kernel),
        first_pages(kernel, nodes),
        read_ahead(kernel, nodes, store.os(), store.log()),
        write_scheduler(store.os(), store.log()),
        refusals(store),
        scratch(store),
        editors({store, options.write, refusals, write_scheduler}),
        lock_waits(store.os(), invalidations) {}
  ~Context();

  /// Starts the background threads. Tests go without, and drive the watcher and the scheduler themselves.
  void start();
  /// Ends them. Requests must still be answered meanwhile.
  void stop();
  /// After the last request: carries out what is pending, however long the application keeps its lock.
  void finish();

  /// How long attributes may be trusted; empty for as long as no event comes.
  [[nodiscard]] std::optional<Duration> ttl(bool polled) const;

  Store& store;
  const ReservedNames reserved_names;
  const RequestCounts& requests;
  const FilesystemOptions options;
  Scheduler scheduler;
  MetadataCache metadata;
  InvalidationQueue invalidations;
  FieldBudget view_cache{options.view_cache_bytes};
  Findings view_mistakes{
      store.root()};  ///< Apart from the store's, so that they cannot push damage out of sight.
  NodeTable nodes;
  FirstPages first_pages;
  ReadAhead read_ahead;
  Scheduler write_scheduler;  ///< Its tasks wait for the disk, and must not hold up the other's.
  Refusals refusals;
  ScratchSpace scratch;
  Editors editors;
  LockWaits lock_waits;
  HandleTable handles;
  Filesystem filesystem{
      store.root(), store.log(), scheduler,
      nodes,        handles,     options.zero_open ? Filesystem::Opens::kUnseen : Filesystem::Opens::kSeen};
};

}  // namespace storhfs
