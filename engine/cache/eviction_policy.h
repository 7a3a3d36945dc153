#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/util/pinned.h"

namespace storhfs {

/// The part of a cache entry that a policy sees.
struct CacheEntry {
  CacheEntry* newer = nullptr;
  CacheEntry* older = nullptr;
  std::uint64_t hash = 0;
  std::uint32_t bytes = 0;
  std::uint8_t uses = 0;
  bool on_probation = false;
};

/// Entries in order of arrival, linked through themselves.
class EntryQueue : Pinned {
 public:
  EntryQueue() { ends_.newer = ends_.older = &ends_; }

  void push(CacheEntry& entry) {
    entry.older = ends_.older;
    entry.newer = &ends_;
    entry.older->newer = entry.newer->older = &entry;
    bytes_ += entry.bytes;
  }
  void remove(CacheEntry& entry) {
    entry.older->newer = entry.newer;
    entry.newer->older = entry.older;
    bytes_ -= entry.bytes;
  }

  [[nodiscard]] bool empty() const { return ends_.newer == &ends_; }
  [[nodiscard]] CacheEntry& oldest() const { return *ends_.newer; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  CacheEntry ends_;
  std::size_t bytes_ = 0;
};

/// Chooses what one shard drops. Every call, a hit too, runs under the shard's exclusive lock.
class EvictionPolicy : Pinned {
 public:
  EvictionPolicy() = default;
  virtual ~EvictionPolicy() = default;

  virtual void admit(CacheEntry& entry) = 0;
  virtual void hit(CacheEntry& entry) = 0;
  virtual void remove(CacheEntry& entry) = 0;
  /// The entry to drop next; the caller removes it. There is at least one.
  virtual CacheEntry& choose_victim() = 0;
  /// Memory that the policy itself uses, which counts against the budget.
  [[nodiscard]] virtual std::size_t own_bytes() const { return 0; }
};

enum class CachePolicy : std::uint8_t { kLru, kS3Fifo };

std::optional<CachePolicy> parse_cache_policy(std::string_view name);
std::string_view name_of(CachePolicy policy);
std::unique_ptr<EvictionPolicy> make_eviction_policy(CachePolicy policy, std::size_t budget);

class LruPolicy final : public EvictionPolicy {
 public:
  void admit(CacheEntry& entry) override { entries_.push(entry); }
  void hit(CacheEntry& entry) override {
    entries_.remove(entry);
    entries_.push(entry);
  }
  void remove(CacheEntry& entry) override { entries_.remove(entry); }
  CacheEntry& choose_victim() override { return entries_.oldest(); }

 private:
  EntryQueue entries_;
};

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
