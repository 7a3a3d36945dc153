#pragma once

#include <unordered_map>

#include "engine/os/content.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// The bytes that shared nodes were opened with, so that the next open need only stat the record's file.
/// Thread-safe.
class ContentCache : Pinned {
 public:
  explicit ContentCache(std::size_t budget) : budget_(budget) {}

  /// Null if there is none.
  [[nodiscard]] ContentPtr find(NodeId node);
  /// Returns `content`, which is settled if it was kept.
  ContentPtr offer(NodeId node, ContentPtr content);
  void forget(NodeId node);
  [[nodiscard]] std::size_t bytes();

 private:
  void erase(NodeId node) REQUIRES(mutex_);

  std::size_t budget_;
  Mutex mutex_;
  std::unordered_map<NodeId, ContentPtr> contents_ GUARDED_BY(mutex_);
  std::size_t bytes_ GUARDED_BY(mutex_) = 0;
  std::size_t offers_when_full_ GUARDED_BY(mutex_) = 0;
  /// The bucket of the table that is emptied next.
  std::size_t hand_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
