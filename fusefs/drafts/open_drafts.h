#pragma once

#include "engine/util/sweeper.h"
#include "fusefs/drafts/draft.h"

#include <algorithm>
#include <map>
#include <vector>

namespace storhfs {

/// The drafts that are open under one name. Not thread-safe.
class DraftList {
 public:
  void add(const std::shared_ptr<Draft>& draft) {
    std::erase_if(drafts_, [](const auto& weak) { return weak.expired(); });
    drafts_.push_back(draft);
  }
  [[nodiscard]] std::vector<std::shared_ptr<Draft>> alive() const {
    std::vector<std::shared_ptr<Draft>> found;
    for (const auto& weak : drafts_) {
      if (auto draft = weak.lock()) found.push_back(std::move(draft));
    }
    return found;
  }
  [[nodiscard]] bool expired() const { return std::ranges::all_of(drafts_, &std::weak_ptr<Draft>::expired); }

  // Each leaves the list empty. The caller holds the name's lock.
  void follow(const std::shared_ptr<DraftTarget>& target) {
    for (const auto& draft : std::exchange(*this, {}).alive()) draft->follow(target);
  }
  void orphan(std::string_view what_happened) {
    for (const auto& draft : std::exchange(*this, {}).alive())
      draft->orphan("the file " + std::string(what_happened) + " while it was open");
  }

 private:
  std::vector<std::weak_ptr<Draft>> drafts_;
};

/// The drafts that are open in one directory, by name. It has none of a part of a record, since what becomes
/// of the record's own file does not concern those. Thread-safe.
class OpenDrafts : Pinned {
 public:
  void add(const RecordOrDescription& name, const std::shared_ptr<Draft>& draft) {
    if (!draft->presentation().is_whole()) return;
    const Lock lock(mutex_);
    sweeper_.sweep_expired(lists_);
    lists_[name].add(draft);
  }
  /// For a move, a removal or a replacement of the name.
  [[nodiscard]] DraftList take(const RecordOrDescription& name, const Presentation& presentation = {}) {
    if (!presentation.is_whole()) return {};
    const Lock lock(mutex_);
    auto taken = lists_.extract(name);
    return taken ? std::move(taken.mapped()) : DraftList();
  }
  /// Under a name that has no record: a file that is being created. Null if there is none.
  [[nodiscard]] std::shared_ptr<Draft> unsaved_file(const RecordOrDescription& name) {
    Lock lock(mutex_);
    const auto found = lists_.find(name);
    if (found == lists_.end()) return nullptr;
    const auto drafts = found->second.alive();
    lock.unlock();
    const auto unsaved = std::ranges::find_if(drafts, &Draft::is_unsaved_file);
    return unsaved == drafts.end() ? nullptr : *unsaved;
  }

 private:
  Mutex mutex_;
  std::map<RecordOrDescription, DraftList> lists_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
