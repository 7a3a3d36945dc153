#include "fusefs/vfs/listing_cache_gate.h"

namespace storhfs {

ListingCacheGate::Pass::Pass(ListingCacheGate& gate, std::optional<Instant> fresh_since) : gate_(gate) {
  const Lock lock(gate_.mutex_);
  granted_ = fresh_since && gate_.last_read_ >= *fresh_since && (!gate_.outdated_ || gate_.granted_ == 0);
  if (granted_) ++gate_.granted_;
}

ListingCacheGate::Pass::~Pass() {
  const Lock lock(gate_.mutex_);
  if (granted_) --gate_.granted_;
  if (gate_.filler_ != this) return;
  gate_.filler_ = nullptr;
  if (finished_) gate_.filling_ = gate_.outdated_ = false;
}

bool ListingCacheGate::Pass::start(Instant now) {
  const Lock lock(gate_.mutex_);
  gate_.last_read_ = now;
  if (!granted_) return false;
  finished_ = false;
  gate_.filling_ = true;
  gate_.filler_ = this;
  return gate_.outdated_ && gate_.granted_ > 1;
}

void ListingCacheGate::Pass::finish() {
  const Lock lock(gate_.mutex_);
  finished_ = true;
}

void ListingCacheGate::listing_changed() {
  const Lock lock(mutex_);
  outdated_ = filling_;
}

}  // namespace storhfs
