#pragma once

#include <bit>
#include <cerrno>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/os.h"
#include "engine/cache/eviction_policy.h"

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
      shard.budget = options.bytes / options.shards;
      shard.policy = make_eviction_policy(options.policy, shard.budget);
    }
  }

  /// The cached item, or else what `fill` returns. `fill` runs without the lock; its result is not kept if
  /// it is empty, or if anything in the shard was invalidated meanwhile, since it may then be out of date.
  std::optional<Item> get_or_fill(const Key& key, FunctionRef<std::optional<Item>()> fill) {
    const std::uint64_t hash = key.hash();
    Shard& shard = shard_for(hash);
    std::unique_lock lock(shard.mutex);
    if (const auto found = shard.entries.find(key); found != shard.entries.end()) {
      Entry& entry = found->second;
      if (entry.item.expires == kNever || entry.item.expires > os_.now()) {
        ++shard.counts.hits;
        shard.policy->hit(entry);
        return entry.item;
      }
      ++shard.counts.expirations;
      shard.drop(found);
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
    Shard& shard = shard_for(key.hash());
    const std::scoped_lock lock(shard.mutex);
    ++shard.invalidations;
    if (const auto found = shard.entries.find(key); found != shard.entries.end()) shard.drop(found);
  }

  void invalidate_if(FunctionRef<bool(const Key&)> matches) {
    for (Shard& shard : shards_) {
      const std::scoped_lock lock(shard.mutex);
      ++shard.invalidations;
      for (auto at = shard.entries.begin(); at != shard.entries.end();) {
        at = matches(at->first) ? shard.drop(at) : std::next(at);
      }
    }
  }

  /// Drops what has expired. Returns whether entries remain that will expire.
  bool sweep() {
    const Instant now = os_.now();
    bool more = false;
    for (Shard& shard : shards_) {
      const std::scoped_lock lock(shard.mutex);
      for (auto at = shard.entries.begin(); at != shard.entries.end();) {
        const Instant expires = at->second.item.expires;
        if (expires <= now) {
          ++shard.counts.expirations;
          at = shard.drop(at);
        } else {
          more = more || expires != kNever;
          ++at;
        }
      }
    }
    return more;
  }

  [[nodiscard]] std::vector<CacheCounts> counts_by_shard() {
    std::vector<CacheCounts> counts;
    for (Shard& shard : shards_) {
      const std::scoped_lock lock(shard.mutex);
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
    const Key* key = nullptr;
    Item item;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return key.hash(); }
  };
  using Map = std::unordered_map<Key, Entry, KeyHash>;

 public:
  /// An entry, the map's link, hash and bucket for it, and the allocator's header.
  static constexpr std::uint32_t kEntryBytes = sizeof(typename Map::value_type) + (4 * sizeof(void*));

 private:
  struct alignas(64) Shard {
    std::mutex mutex;  // Guards all below.
    Map entries;
    std::unique_ptr<EvictionPolicy> policy;
    std::size_t budget = 0;
    std::uint64_t invalidations = 0;
    CacheCounts counts;

    [[nodiscard]] std::size_t bytes() const { return (entries.size() * kEntryBytes) + policy->own_bytes(); }

    typename Map::iterator drop(typename Map::iterator at) {
      policy->remove(at->second);
      return entries.erase(at);
    }

    void insert(const Key& key, std::uint64_t hash, const Item& item) {
      if (budget < kEntryBytes) return;
      const auto [at, added] = entries.try_emplace(key);
      if (!added) return;
      Entry& entry = at->second;
      entry.hash = hash;
      entry.bytes = kEntryBytes;
      entry.key = &at->first;
      entry.item = item;
      policy->admit(entry);
      while (bytes() > budget && !entries.empty()) {
        ++counts.evictions;
        drop(entries.find(*static_cast<Entry&>(policy->choose_victim()).key));
      }
    }
  };

  Shard& shard_for(std::uint64_t hash) { return shards_[hash & (shards_.size() - 1)]; }

  const Os& os_;
  std::vector<Shard> shards_;
};

}  // namespace storhfs
