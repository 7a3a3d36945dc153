#include "fusefs/vfs/node_demand.h"

#include <algorithm>

#include "fusefs/vfs/limits.h"

namespace storhfs {

void NodeDemand::note_opened(std::size_t records) {
  const Lock lock(mutex_);
  records_ = records;
  count_ = 0;
}

void NodeDemand::note_listed(bool gave_nodes) {
  lacks_nodes_ = !gave_nodes;
  const Lock lock(mutex_);
  count_ = 0;
}

bool NodeDemand::is_due() const {
  const std::size_t worth_it = std::min(records_, vfs_limits::kMostPrefetched) / vfs_limits::kNodesForALookup;
  return records_ > 0 && !is_prefetching_ && count_ >= std::max(worth_it, vfs_limits::kLeastBeforePrefetch);
}

std::optional<Entry> NodeDemand::note_lookup(const RecordId& id, std::optional<Entry> found) {
  // A listing could not have spared any other.
  if (!found || found->valid_for == Duration::zero()) return found;
  ++lookups_;
  const Lock lock(mutex_);
  least_ = count_ == 0 ? id : std::min(least_, id);
  greatest_ = count_ == 0 ? id : std::max(greatest_, id);
  ++count_;
  if (is_due()) found->attributes.valid_for = Duration::zero();
  return found;
}

std::optional<NodeDemand::Stretch> NodeDemand::begin_prefetch() {
  const Lock lock(mutex_);
  if (!is_due()) return std::nullopt;
  is_prefetching_ = lacks_nodes_ = true;
  if (records_ <= vfs_limits::kMostPrefetched) return Stretch{std::nullopt, SIZE_MAX, greatest_};
  return Stretch{least_, vfs_limits::kMostPrefetched, greatest_};
}

void NodeDemand::end_prefetch(bool may_need_another) {
  const Lock lock(mutex_);
  is_prefetching_ = false;
  count_ = 0;
  if (!may_need_another) records_ = 0;
}

}  // namespace storhfs
