#include "engine/cache/eviction_policy.h"

#include <algorithm>

#include "engine/cache/limits.h"

namespace storhfs {
namespace {

std::uint32_t ghost_mark(const CacheEntry& entry) {
  return static_cast<std::uint32_t>(entry.hash >> 32U) | 1U;
}

}  // namespace

std::string_view name_of(CachePolicy policy) { return policy == CachePolicy::kLru ? "lru" : "s3fifo"; }

std::optional<CachePolicy> parse_cache_policy(std::string_view name) {
  for (const CachePolicy policy : {CachePolicy::kLru, CachePolicy::kS3Fifo}) {
    if (name == name_of(policy)) return policy;
  }
  return std::nullopt;
}

std::unique_ptr<EvictionPolicy> make_eviction_policy(CachePolicy policy, std::size_t budget) {
  if (policy == CachePolicy::kLru) return std::make_unique<LruPolicy>();
  return std::make_unique<S3FifoPolicy>(budget);
}

std::uint32_t& S3FifoPolicy::ghost_slot(const CacheEntry& entry) {
  // The lowest bits chose the shard, and are the same for all our entries.
  return ghosts_[(entry.hash >> 12U) % ghosts_.size()];
}

void S3FifoPolicy::admit(CacheEntry& entry) {
  entry.on_probation = ghosts_.empty() || ghost_slot(entry) != ghost_mark(entry);
  (entry.on_probation ? probation_ : main_).push(entry);
}

void S3FifoPolicy::hit(CacheEntry& entry) {
  if (entry.uses < cache_limits::kMostUses) ++entry.uses;
}

void S3FifoPolicy::remove(CacheEntry& entry) { (entry.on_probation ? probation_ : main_).remove(entry); }

CacheEntry& S3FifoPolicy::choose_victim() {
  while (!probation_.empty() &&
         (main_.empty() || probation_.bytes() >= budget_ / cache_limits::kProbationShare)) {
    CacheEntry& entry = probation_.oldest();
    if (entry.uses == 0) {
      if (ghosts_.empty()) ghosts_.resize(std::max<std::size_t>(1, budget_ / entry.bytes));
      ghost_slot(entry) = ghost_mark(entry);
      return entry;
    }
    probation_.remove(entry);
    entry.uses = 0;
    entry.on_probation = false;
    main_.push(entry);
  }
  while (true) {
    CacheEntry& entry = main_.oldest();
    if (entry.uses == 0) return entry;
    --entry.uses;
    main_.remove(entry);
    main_.push(entry);
  }
}

}  // namespace storhfs
