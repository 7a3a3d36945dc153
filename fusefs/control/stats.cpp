#include "fusefs/control/stats.h"

#include <nlohmann/json.hpp>

namespace storhfs {
namespace {

using StatsJson = nlohmann::ordered_json;

StatsJson cache_counts_json(const CacheCounts& counts) {
  return {{"entries", counts.entries}, {"bytes", counts.bytes},         {"hits", counts.hits},
          {"misses", counts.misses},   {"evictions", counts.evictions}, {"expirations", counts.expirations}};
}

StatsJson cache_json(const StatsSources& sources) {
  CacheCounts total;
  StatsJson shards = StatsJson::array();
  for (const CacheCounts& counts : sources.metadata.counts_by_shard()) {
    total += counts;
    shards.push_back(cache_counts_json(counts));
  }
  StatsJson cache = cache_counts_json(total);
  cache["policy"] = name_of(sources.metadata_options.policy);
  cache["budget"] = sources.metadata_options.bytes;
  cache["shards"] = std::move(shards);
  return cache;
}

}  // namespace

std::string stats_json(const StatsSources& sources) {
  StatsJson requests = StatsJson::object();
  for (std::size_t kind = 0; kind < sources.requests.kinds().size(); ++kind) {
    requests[std::string(sources.requests.kinds()[kind])] = sources.requests.count(kind);
  }
  Watcher& watcher = sources.watcher;
  const WatchCounts watches = watcher.counts();
  const StatsJson stats = {
      {"requests", std::move(requests)},
      {"cache", cache_json(sources)},
      {"view_cache", {{"bytes", sources.view_cache.used()}, {"budget", sources.view_cache.limit()}}},
      {"nodes", sources.kernel.nodes.size()},
      {"handles", sources.kernel.handles.size()},
      {"watch",
       {{"mode", watcher.mode() == WatchMode::kPoll ? "poll" : "inotify"},
        {"watched", watches.watched},
        {"polled", watches.polled},
        {"overflows", watches.overflows}}}};
  return stats.dump(2) + '\n';
}

}  // namespace storhfs
