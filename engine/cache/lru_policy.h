#pragma once

#include "engine/cache/eviction_policy.h"

namespace storhfs {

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

}  // namespace storhfs
