#pragma once

#include "engine/query/field_cache.h"
#include "engine/watch/watcher.h"
#include "fusefs/tree/metadata_cache.h"
#include "fusefs/vfs/kernel_state.h"
#include "fusefs/vfs/request_counts.h"

namespace storhfs {

struct StatsSources {
  const RequestCounts& requests;
  MetadataCache& metadata;
  const CacheOptions& metadata_options;
  const FieldBudget& view_cache;
  KernelState& kernel;
  Watcher& watcher;
};

/// The text of `.storhfs/stats`.
std::string stats_json(const StatsSources& sources);

}  // namespace storhfs
