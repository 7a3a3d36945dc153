#pragma once

#include <bit>
#include <cerrno>
#include <vector>

#include "engine/cache/eviction_policy.h"
#include "engine/os/os.h"
#include "engine/util/error.h"
#include "engine/util/hash_index.h"
#include "engine/util/mutex.h"
#include "engine/util/slab.h"

namespace storhfs {

struct CacheOptions {
  std::size_t shards = 16;
  std::size_t bytes = std::size_t{64} << 20U;
  CachePolicy policy = CachePolicy::kS3Fifo;
};

struct CacheCounts {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t evictions = 0;
  std::uint64_t expirations = 0;

  CacheCounts& operator+=(const CacheCounts& other) {
    entries += other.entries;
    bytes += other.bytes;
    hits += other.hits;
    misses += other.misses;
    evictions += other.evictions;
    expirations += other.expirations;
    return *this;
  }
};

/// A cache of fixed-size values within a byte budget. `Key::hash()` is FNV-1a of the whole key; its low
/// bits choose the shard, and each shard has one lock.
template <typename Key, typename Value>
class ShardedCache {
 public:
  struct Item {
    Value value;
    Instant expires = kNever;
  };

  ShardedCache(const CacheOptions& options, const Os& os) : os_(os), shards_(options.shards) {
    if (!std::has_single_bit(options.shards)) throw Error(EINVAL, "the shard count must be a power of two");
    for (Shard& shard : shards_) {
      const BriefLock lock(shard.mutex);
      shard.budget = options.bytes / options.shards;
      shard.policy = make_eviction_policy(options.policy, shard.budget);
    }
  }

  /// The cached item, or else what `fill` returns. `fill` runs without the lock; its result is not kept if
  /// it is empty, or if anything in the shard was invalidated meanwhile, since it may then be out of date.
  std::optional<Item> get_or_fill(const Key& key, FunctionRef<std::optional<Item>()> fill) {
    const std::uint64_t hash = key.hash();
    Shard& shard = shard_for(hash);
    BriefLock lock(shard.mutex);
    if (Entry* found = shard.find(key, hash)) {
      Entry& entry = *found;
      if (entry.item.expires == kNever || entry.item.expires > os_.now()) {
        ++shard.counts.hits;
        shard.policy->hit(entry);
        return entry.item;
      }
      ++shard.counts.expirations;
      shard.drop(entry);
    }
    ++shard.counts.misses;
    const std::uint64_t invalidations = shard.invalidations;
    lock.unlock();
    auto item = fill();
    lock.lock();
    if (item && shard.invalidations == invalidations) shard.insert(key, hash, *item);
    return item;
  }

  void invalidate(const Key& key) {
    const std::uint64_t hash = key.hash();
    Shard& shard = shard_for(hash);
    const BriefLock lock(shard.mutex);
    ++shard.invalidations;
    if (Entry* entry = shard.find(key, hash)) shard.drop(*entry);
  }

  void invalidate_if(FunctionRef<bool(const Key&)> matches) {
    for (Shard& shard : shards_) {
      const BriefLock lock(shard.mutex);
      ++shard.invalidations;
      shard.drop_if([&](const Entry& entry) { return matches(entry.key); });
    }
  }

  /// Drops what has expired. Returns whether entries remain that will expire.
  bool sweep() {
    const Instant now = os_.now();
    bool more = false;
    for (Shard& shard : shards_) {
      const BriefLock lock(shard.mutex);
      shard.counts.expirations += shard.drop_if([&](const Entry& entry) {
        more = more || (entry.item.expires > now && entry.item.expires != kNever);
        return entry.item.expires <= now;
      });
    }
    return more;
  }

  [[nodiscard]] std::vector<CacheCounts> counts_by_shard() {
    std::vector<CacheCounts> counts;
    for (Shard& shard : shards_) {
      const BriefLock lock(shard.mutex);
      counts.push_back(shard.counts);
      counts.back().entries = shard.entries.size();
      counts.back().bytes = shard.bytes();
    }
    return counts;
  }

  [[nodiscard]] CacheCounts totals() {
    CacheCounts sum;
    for (const CacheCounts& counts : counts_by_shard()) sum += counts;
    return sum;
  }

 private:
  struct Entry : CacheEntry {
    Key key{};
    Item item;
    std::uint32_t index = 0;
  };

 public:
  static constexpr std::uint32_t kEntryBytes = sizeof(Entry) + HashIndex::kBytesPerValue;

 private:
  static auto has_key(Slab<Entry>& entries, const Key& key) {
    return [&entries, &key](std::uint32_t at) { return entries[at].key == key; };
  }

  struct alignas(64) Shard {
    BriefMutex mutex;
    CacheCounts counts GUARDED_BY(mutex);
    std::uint64_t invalidations GUARDED_BY(mutex) = 0;
    // What a hit only reads has a line of its own, which other cores can keep.
    alignas(64) Slab<Entry> entries GUARDED_BY(mutex);
    HashIndex index GUARDED_BY(mutex);
    std::unique_ptr<EvictionPolicy> policy GUARDED_BY(mutex);
    std::size_t budget GUARDED_BY(mutex) = 0;

    [[nodiscard]] std::size_t bytes() const REQUIRES(mutex) {
      return (entries.size() * kEntryBytes) + policy->own_bytes();
    }

    Entry* find(const Key& key, std::uint64_t hash) REQUIRES(mutex) {
      const auto found = index.find(hash, has_key(entries, key));
      return found ? &entries[*found] : nullptr;
    }

    void drop(Entry& entry) REQUIRES(mutex) {
      policy->remove(entry);
      index.erase(entry.hash, entry.index);
      entries.take(entry.index);
    }

    std::size_t drop_if(FunctionRef<bool(const Entry&)> matches) REQUIRES(mutex) {
      const std::size_t before = entries.size();
      for (std::uint32_t at = 0; at < entries.limit(); ++at) {
        if (Entry* entry = entries.find(at); entry != nullptr && matches(*entry)) drop(*entry);
      }
      return before - entries.size();
    }

    void insert(const Key& key, std::uint64_t hash, const Item& item) REQUIRES(mutex) {
      if (budget < kEntryBytes || find(key, hash) != nullptr) return;
      const std::uint32_t at = entries.add({{.hash = hash, .bytes = kEntryBytes}, key, item});
      entries[at].index = at;
      index.insert(hash, at);
      policy->admit(entries[at]);
      while (bytes() > budget && entries.size() > 0) {
        ++counts.evictions;
        drop(static_cast<Entry&>(policy->choose_victim()));
      }
    }
  };

  Shard& shard_for(std::uint64_t hash) { return shards_[hash & (shards_.size() - 1)]; }

  const Os& os_;
  std::vector<Shard> shards_;
};

}  // namespace storhfs
