#pragma once

#include <atomic>

#include "engine/cache/sharded_cache.h"
#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"
#include "engine/os/scheduler.h"
#include "engine/util/hash.h"
#include "fusefs/tree/limits.h"

namespace storhfs {

/// The attributes of records, so that a listing need not stat each again.
class MetadataCache : Pinned {
 public:
  /// Keeps one directory's entries apart from all others, even from earlier ones at the same path.
  enum class Space : std::uint32_t {};

  struct Key {
    Space space;
    RecordId id;

    friend bool operator==(const Key&, const Key&) = default;
    [[nodiscard]] std::uint64_t hash() const { return fnv1a(std::as_bytes(std::span(this, 1))); }
  };
  static_assert(std::has_unique_object_representations_v<Key>);
  using Cache = ShardedCache<Key, FileStat>;

  MetadataCache(const CacheOptions& options, const Os& os, Scheduler& scheduler)
      : os_(os), scheduler_(scheduler), capacity_(options.bytes / Cache::kEntryBytes), cache_(options, os) {}

  Space new_space() { return Space{++spaces_}; }

  std::optional<Cache::Item> get(const Key& key, std::optional<Duration> ttl,
                                 FunctionRef<std::optional<FileStat>()> read);
  /// False for a scan so long that it would only push its own entries out, and at some cost.
  [[nodiscard]] bool could_keep(std::size_t records) const {
    return records <= std::max(tree_limits::kCheapToCache, capacity_);
  }
  void invalidate(const Key& key) { cache_.invalidate(key); }
  void invalidate(Space space, FunctionRef<bool(const RecordId&)> matches);

  [[nodiscard]] std::vector<CacheCounts> counts_by_shard() { return cache_.counts_by_shard(); }

 private:
  void sweep_later(Duration ttl);

  const Os& os_;
  Scheduler& scheduler_;
  std::size_t capacity_;
  Cache cache_;
  std::atomic<std::uint32_t> spaces_ = 0;
  std::atomic<bool> sweep_scheduled_ = false;
};

}  // namespace storhfs
