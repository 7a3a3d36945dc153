#include "fusefs/tree/entry_source.h"

namespace storhfs {

std::optional<Entry> EntrySource::make(Collection& collection, const RecordId& id, bool with_node) {
  const Volume& volume = directory_.volume();
  // Then the kernel has the name already, and keeps it until we drop it.
  const bool known = !ttl_ && volume.kernel.nodes.has_current(directory_.id(), id);

  if (!worth_caching_)
    worth_caching_ =
        volume.caches.metadata != nullptr && volume.caches.metadata->could_keep(collection.ids().size());
  return records_.list(collection, id, with_node && !known, {ttl_, *worth_caching_});
}

std::optional<Entry> EntrySource::take(Collection& collection, const RecordId& id, bool with_node) {
  // A record that has changed since may have been dropped from the kernel before the kernel had it.
  if (prepared_.empty() || prepared_.front().first != id || !with_node ||
      prepared_at_ != records_.changes()) {
    drop_prepared();
    return make(collection, id, with_node);
  }
  const auto entry = prepared_.front().second;
  prepared_.pop_front();
  return entry;
}

void EntrySource::prepare(Collection& collection, std::span<const RecordId> ids) {
  if (prepared_.empty()) prepared_at_ = records_.changes();
  for (const RecordId& id : ids) {
    if (prepared_.empty() || prepared_.back().first < id)
      prepared_.emplace_back(id, make(collection, id, true));
  }
}

void EntrySource::drop_prepared() {
  for (; !prepared_.empty(); prepared_.pop_front()) {
    if (const auto& entry = prepared_.front().second) directory_.volume().kernel.nodes.forget(entry->node, 1);
  }
}

}  // namespace storhfs
