#pragma once

#include <algorithm>
#include <cerrno>
#include <unordered_map>
#include <vector>

#include "engine/util/error.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/content_handle.h"

namespace storhfs {

/// The files and directories that are open.
class HandleTable {
 public:
  HandleId add(std::shared_ptr<Handle> handle) {
    const Lock lock(mutex_);
    const HandleId id{++last_};
    handles_.emplace(id, std::move(handle));
    return id;
  }

  [[nodiscard]] std::shared_ptr<Handle> find(HandleId id) {
    const Lock lock(mutex_);
    return at(id)->second;
  }

  std::shared_ptr<Handle> take(HandleId id) {
    const Lock lock(mutex_);
    return std::move(handles_.extract(at(id)).mapped());
  }

  /// The content of any handle that is reading `node`. Takes time in proportion to the open handles.
  [[nodiscard]] ContentPtr content_open_on(NodeId node) {
    const Lock lock(mutex_);
    for (const auto& [id, handle] : handles_) {
      const auto* reader = dynamic_cast<const ContentHandle*>(handle.get());
      if (reader != nullptr && reader->node() == node) return reader->content();
    }
    return nullptr;
  }

  /// How many handles are reading `node`, with those whose open has begun.
  [[nodiscard]] std::size_t readers_of(NodeId node) {
    const Lock lock(mutex_);
    return static_cast<std::size_t>(
        std::ranges::count(opening_, node) + std::ranges::count_if(handles_, [&](const auto& entry) {
          const auto* reader = dynamic_cast<const ContentHandle*>(entry.second.get());
          return reader != nullptr && reader->node() == node;
        }));
  }

  // Around an open, until its handle is added.
  void begin_open(NodeId node) {
    const Lock lock(mutex_);
    opening_.push_back(node);
  }
  void end_open(NodeId node) {
    const Lock lock(mutex_);
    opening_.erase(std::ranges::find(opening_, node));
  }

  [[nodiscard]] std::size_t size() {
    const Lock lock(mutex_);
    return handles_.size();
  }

  void clear() {
    Handles dropped;
    const Lock lock(mutex_);
    dropped.swap(handles_);
  }

 private:
  using Handles = std::unordered_map<HandleId, std::shared_ptr<Handle>>;

  Handles::iterator at(HandleId id) REQUIRES(mutex_) {
    const auto found = handles_.find(id);
    if (found == handles_.end()) throw Error(EBADF, "unknown handle");
    return found;
  }

  Mutex mutex_;  // No handle is destroyed under it.
  Handles handles_ GUARDED_BY(mutex_);
  std::vector<NodeId> opening_ GUARDED_BY(mutex_);
  std::uint64_t last_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
