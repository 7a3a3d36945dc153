#include "engine/history/history_scope.h"

#include <algorithm>

#include "engine/format/detection.h"
#include "engine/util/path.h"

namespace storhfs {

HistoryScope HistoryScope::of_directory(const Directory& root, const std::string& path) {
  const Site site = find_site(root, path).value_or(Site::of_plain(path));
  HistoryScope scope;
  scope.top_ = site.collection;
  scope.state_ = site.state;
  return scope;
}

HistoryScope HistoryScope::of_records(const Directory& root, const std::string& path,
                                      std::vector<RecordId> ids) {
  HistoryScope scope;
  scope.top_ = of_directory(root, path).top_;
  sort_unique(ids);
  for (const RecordId& id : ids) scope.keys_.insert(record_key(id));
  scope.ids_ = std::move(ids);
  return scope;
}

HistoryScope HistoryScope::of_description(const std::string& collection) {
  HistoryScope scope;
  scope.top_ = collection;
  scope.ids_.emplace();
  scope.keys_ = {record_key(std::nullopt)};
  return scope;
}

bool HistoryScope::may_contain(const EntryHead& head, const std::string& collection) const {
  if (ids_) return keys_.contains(head.record) && collection == top_;
  return state_.empty() ? is_at_or_below(collection, top_) : collection == top_;
}

bool HistoryScope::contains(const HistoryEntry& entry) const {
  if (ids_)
    return entry.collection == top_ &&
           (entry.id ? std::ranges::binary_search(*ids_, *entry.id) : keys_.contains(record_key(entry.id)));
  if (state_.empty()) return is_at_or_below(entry.collection, top_);
  const auto is_here = [&](const std::optional<RecordImage>& image) {
    return image && image->state == state_;
  };
  return entry.collection == top_ && (is_here(entry.before) || is_here(entry.after));
}

bool HistoryScope::contains(const std::string& path, const RecordId& id) const {
  return is_at_or_below(path, this->path()) && (!ids_ || std::ranges::binary_search(*ids_, id));
}

}  // namespace storhfs
