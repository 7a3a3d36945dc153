#include "fusefs/control/stats.h"

#include <nlohmann/json.hpp>

namespace storhfs {
namespace {

using StatsJson = nlohmann::ordered_json;

StatsJson cache_counts_json(const CacheCounts& counts) {
  return {{"entries", counts.entries}, {"bytes", counts.bytes},         {"hits", counts.hits},
          {"misses", counts.misses},   {"evictions", counts.evictions}, {"expirations", counts.expirations}};
}

StatsJson cache_json(Context& context) {
  CacheCounts total;
  StatsJson shards = StatsJson::array();
  for (const CacheCounts& counts : context.metadata.counts_by_shard()) {
    total += counts;
    shards.push_back(cache_counts_json(counts));
  }
  StatsJson cache = cache_counts_json(total);
  cache["policy"] = name_of(context.options.cache.policy);
  cache["budget"] = context.options.cache.bytes;
  cache["shards"] = std::move(shards);
  return cache;
}

}  // namespace

std::string stats_json(Context& context) {
  StatsJson requests = StatsJson::object();
  for (std::size_t kind = 0; kind < context.requests.kinds().size(); ++kind) {
    requests[std::string(context.requests.kinds()[kind])] = context.requests.count(kind);
  }
  Watcher& watcher = context.store.watcher();
  const WatchCounts watches = watcher.counts();
  const StatsJson stats = {
      {"requests", std::move(requests)},
      {"cache", cache_json(context)},
      {"view_cache", {{"bytes", context.view_cache.used()}, {"budget", context.view_cache.limit()}}},
      {"nodes", context.nodes.size()},
      {"handles", context.handles.size()},
      {"watch",
       {{"mode", watcher.mode() == WatchMode::kPoll ? "poll" : "inotify"},
        {"watched", watches.watched},
        {"polled", watches.polled},
        {"overflows", watches.overflows}}}};
  return stats.dump(2) + '\n';
}

}  // namespace storhfs
