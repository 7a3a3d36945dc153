#pragma once

#include <algorithm>
#include <deque>

#include "engine/format/record_id.h"
#include "engine/util/function_ref.h"
#include "engine/util/mutex.h"
#include "fusefs/tree/limits.h"

namespace storhfs {

/// A note on each of the last few records that something happened to. Thread-safe.
template <typename Note>
class RecentIds {
 public:
  void add(const RecordId& id, Note note) {
    const Lock lock(mutex_);
    if (!entries_.empty() && entries_.back() == std::pair(id, note)) return;
    if (entries_.size() == tree_limits::kMostRecent) entries_.pop_front();
    entries_.emplace_back(id, note);
  }

  [[nodiscard]] bool has(const RecordId& id, FunctionRef<bool(Note)> matches) {
    const Lock lock(mutex_);
    return std::ranges::any_of(entries_,
                               [&](const auto& entry) { return entry.first == id && matches(entry.second); });
  }

 private:
  Mutex mutex_;
  std::deque<std::pair<RecordId, Note>> entries_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
