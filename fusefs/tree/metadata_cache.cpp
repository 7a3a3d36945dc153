#include "fusefs/tree/metadata_cache.h"

namespace storhfs {

std::optional<MetadataCache::Cache::Item> MetadataCache::get(const Key& key, std::optional<Duration> ttl,
                                                             FunctionRef<std::optional<FileStat>()> read) {
  auto item = cache_.get_or_fill(key, [&]() -> std::optional<Cache::Item> {
    const Instant expires = ttl ? os_.now() + *ttl : kNever;
    const auto stat = read();
    if (!stat) return std::nullopt;
    return Cache::Item{*stat, expires};
  });
  if (item && ttl) sweep_later(*ttl);
  return item;
}

void MetadataCache::invalidate(Space space, FunctionRef<bool(const RecordId&)> matches) {
  cache_.invalidate_if([&](const Key& key) { return key.space == space && matches(key.id); });
}

/// Sweeps only while there is something to expire, so that an idle mount sleeps.
void MetadataCache::sweep_later(Duration ttl) {
  if (sweep_scheduled_ || sweep_scheduled_.exchange(true)) return;
  scheduler_.after(std::max<Duration>(ttl, std::chrono::seconds(1)), [this, ttl] {
    sweep_scheduled_ = false;
    if (cache_.sweep()) sweep_later(ttl);
  });
}

}  // namespace storhfs
