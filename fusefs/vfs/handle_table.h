#pragma once

#include <cerrno>
#include <mutex>
#include <unordered_map>

#include "engine/util/error.h"
#include "fusefs/vfs/content_handle.h"

namespace storhfs {

/// The files and directories that are open.
class HandleTable {
 public:
  HandleId add(std::shared_ptr<Handle> handle) {
    const std::scoped_lock lock(mutex_);
    const HandleId id{++last_};
    handles_.emplace(id, std::move(handle));
    return id;
  }

  [[nodiscard]] std::shared_ptr<Handle> find(HandleId id) {
    const std::scoped_lock lock(mutex_);
    return at(id)->second;
  }

  std::shared_ptr<Handle> take(HandleId id) {
    const std::scoped_lock lock(mutex_);
    return std::move(handles_.extract(at(id)).mapped());
  }

  /// The content of any handle that is reading `node`. Takes time in proportion to the open handles.
  [[nodiscard]] ContentPtr content_open_on(NodeId node) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, handle] : handles_) {
      const auto* reader = dynamic_cast<const ContentHandle*>(handle.get());
      if (reader != nullptr && reader->node() == node) return reader->content();
    }
    return nullptr;
  }

  [[nodiscard]] std::size_t size() {
    const std::scoped_lock lock(mutex_);
    return handles_.size();
  }

  void clear() {
    Handles dropped;
    const std::scoped_lock lock(mutex_);
    dropped.swap(handles_);
  }

 private:
  using Handles = std::unordered_map<HandleId, std::shared_ptr<Handle>>;

  Handles::iterator at(HandleId id) {
    const auto found = handles_.find(id);
    if (found == handles_.end()) throw Error(EBADF, "unknown handle");
    return found;
  }

  std::mutex mutex_;  // Guards all below. No handle is destroyed under it.
  Handles handles_;
  std::uint64_t last_ = 0;
};

}  // namespace storhfs
