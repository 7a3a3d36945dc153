#include "fusefs/tree/record_listing.h"

#include "fusefs/tree/limits.h"

namespace storhfs {

RecordListing::RecordListing(Identity self, Identity parent, const std::vector<Name>& first,
                             std::vector<Name> names, const Parts& parts, Lister lister)
    : Listing(self, parent, first, std::move(names)),
      parts_(parts),
      lister_(lister),
      nodes_left_(lister == Lister::kWalker ? tree_limits::kNodesForAWalker : 0),
      lookups_seen_(parts.demand.lookups()) {}

void RecordListing::at_reply() {
  const std::uint64_t before = std::exchange(lookups_seen_, parts_.demand.lookups());
  const bool is_asked = lookups_seen_ - before >= tree_limits::kLookupsThatShowDemand;
  if (lister_ == Lister::kWalker && (is_asked || parts_.demand.is_prefetching())) {
    nodes_left_ = tree_limits::kNodesForAWalker;
  } else if (is_asked) {
    nodes_left_ = tree_limits::kNodesOnDemand;
  }
}

std::optional<Entry> RecordListing::record_entry(const RecordId& id, bool with_node) {
  ++entries_;
  if (!with_node || nodes_left_ == 0) {
    ++bare_entries_;
    auto entry = make_entry(id, false);
    if (entry && !with_node)
      parts_.nodes.forget(std::exchange(entry->node, NodeId::kNone), 1);  // The reply has no room for one.
    return entry;
  }
  --nodes_left_;
  // A record that has changed since may have been dropped from the kernel before the kernel had it.
  if (prepared_.empty() || prepared_.front().first != id || prepared_at_ != changes()) {
    drop_prepared();
    return make_entry(id, true);
  }
  const auto entry = prepared_.front().second;
  prepared_.pop_front();
  return entry;
}

void RecordListing::expect(const RecordId& after, std::size_t count) {
  if (nodes_left_ == 0 || !entries_last()) return;
  if (prepared_.empty()) prepared_at_ = changes();
  for (const RecordId& id : ids_after(after, std::min(count, nodes_left_))) {
    if (prepared_.empty() || prepared_.back().first < id) prepared_.emplace_back(id, make_entry(id, true));
  }
}

void RecordListing::drop_prepared() {
  for (; !prepared_.empty(); prepared_.pop_front()) {
    if (const auto& entry = prepared_.front().second) parts_.nodes.forget(entry->node, 1);
  }
}

void RecordListing::at_end() { parts_.demand.note_listed(bare_entries_ <= entries_ / 2); }

}  // namespace storhfs
