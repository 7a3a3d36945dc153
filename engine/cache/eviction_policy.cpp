#include "engine/cache/eviction_policy.h"

#include "engine/cache/lru_policy.h"
#include "engine/cache/s3fifo_policy.h"

namespace storhfs {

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

}  // namespace storhfs
