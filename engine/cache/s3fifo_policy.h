#pragma once

#include <vector>

#include "engine/cache/eviction_policy.h"

namespace storhfs {

/// S3-FIFO. A new entry waits in a small queue and reaches the main one only if it is used again, there or
/// soon after it was dropped. So a scan passes through without pushing out what is in use.
class S3FifoPolicy final : public EvictionPolicy {
 public:
  explicit S3FifoPolicy(std::size_t budget) : budget_(budget) {}

  void admit(CacheEntry& entry) override;
  void hit(CacheEntry& entry) override;
  void remove(CacheEntry& entry) override;
  CacheEntry& choose_victim() override;
  [[nodiscard]] std::size_t own_bytes() const override { return ghosts_.size() * sizeof(std::uint32_t); }

 private:
  std::uint32_t& ghost_slot(const CacheEntry& entry);

  std::size_t budget_;
  EntryQueue probation_;
  EntryQueue main_;
  /// Marks of entries dropped from probation. A newer one overwrites an older, which ages them out.
  std::vector<std::uint32_t> ghosts_;
};

}  // namespace storhfs
