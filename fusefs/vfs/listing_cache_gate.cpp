#include "fusefs/vfs/listing_cache_gate.h"

namespace storhfs {

ListingCacheGate::Pass::Pass(ListingCacheGate& gate, Instant fresh_since, bool needs_nodes)
    : gate_(gate), needs_nodes_(needs_nodes) {
  const std::scoped_lock lock(gate_.mutex_);
  granted_ = gate_.last_read_ >= fresh_since && (!gate_.outdated_ || gate_.granted_ == 0) &&
             (!needs_nodes || !gate_.lacks_nodes_);
  if (granted_) ++gate_.granted_;
}

ListingCacheGate::Pass::~Pass() {
  const std::scoped_lock lock(gate_.mutex_);
  if (granted_) --gate_.granted_;
  if (gate_.filler_ != this) return;
  gate_.filler_ = nullptr;
  if (finished_) gate_.filling_ = gate_.outdated_ = false;
}

bool ListingCacheGate::Pass::start(Instant now) {
  const std::scoped_lock lock(gate_.mutex_);
  gate_.last_read_ = now;
  if (!granted_) return false;
  finished_ = false;
  gate_.filling_ = true;
  gate_.filler_ = this;
  return gate_.outdated_ && gate_.granted_ > 1;
}

void ListingCacheGate::Pass::finish() {
  const std::scoped_lock lock(gate_.mutex_);
  finished_ = true;
  if (needs_nodes_) gate_.lacks_nodes_ = false;
}

void ListingCacheGate::Pass::left_out_node() {
  const std::scoped_lock lock(gate_.mutex_);
  gate_.lacks_nodes_ = true;
}

void ListingCacheGate::listing_changed() {
  const std::scoped_lock lock(mutex_);
  outdated_ = filling_;
}

}  // namespace storhfs
