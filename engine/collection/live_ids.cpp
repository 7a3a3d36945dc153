#include "engine/collection/live_ids.h"

#include "engine/collection/limits.h"

namespace storhfs {

void LiveIds::assign(IdIndex index) {
  const Lock lock(mutex_);
  index_ = std::move(index);
}

bool LiveIds::set(const RecordId& id, bool present) {
  const Lock lock(mutex_);
  if (present) return index_.insert(id);
  if (!index_.erase(id)) return false;
  if (const auto departed = departed_.lock()) {
    if (departed->size() == collection_limits::kMostDeparted) departed->pop_front();
    departed->push_back(id);
  }
  return true;
}

std::vector<RecordId> LiveIds::page(const std::optional<RecordId>& after, std::size_t most) const {
  std::vector<RecordId> ids;
  const Lock lock(mutex_);
  ids.reserve(std::min(most, index_.size()));
  index_.scan(after, [&](const RecordId& id) {
    ids.push_back(id);
    return ids.size() < most;
  });
  return ids;
}

std::vector<RecordId> LiveIds::select(FunctionRef<bool(const RecordId&)> matches) const {
  std::vector<RecordId> ids;
  const Lock lock(mutex_);
  index_.scan(std::nullopt, [&](const RecordId& id) {
    if (matches(id)) ids.push_back(id);
    return true;
  });
  return ids;
}

std::size_t LiveIds::size() const {
  const Lock lock(mutex_);
  return index_.size();
}

LiveIds::Bookmark LiveIds::bookmark() {
  const Lock lock(mutex_);
  auto departed = departed_.lock();
  if (!departed) departed_ = departed = std::make_shared<Departed>();
  return departed;
}

std::optional<RecordId> LiveIds::find_by_fingerprint(std::uint64_t fingerprint) const {
  std::optional<RecordId> found;
  const auto keep_looking = [&](const RecordId& id) {
    if (id.fingerprint() == fingerprint) found = id;
    return !found;
  };
  const Lock lock(mutex_);
  if (const auto departed = departed_.lock()) {
    for (const RecordId& id : *departed) {
      if (!keep_looking(id)) return found;
    }
  }
  index_.scan(std::nullopt, keep_looking);
  return found;
}

}  // namespace storhfs
