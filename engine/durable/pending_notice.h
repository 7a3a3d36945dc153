#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/util/mutex.h"

#include <memory>

namespace storhfs {

/// Lets the writers of one directory know that a mount holds changes to it that the store does not have yet.
/// The notice is a lock on one byte of a file in the state directory, so it ends with its process.
/// Thread-safe.
class PendingNotice : Pinned {
 public:
  using Posted = std::shared_ptr<const File>;

  PendingNotice(DurableTree& tree, std::string_view directory);
  /// The notice of an import. It cannot see what other processes hold back, and so asks them to write at
  /// once.
  static PendingNotice of_import(DurableTree& tree, const std::string& collection);

  /// The notice stands for as long as any result is held.
  [[nodiscard]] Posted post();
  [[nodiscard]] bool posted_by_others();

 private:
  DurableTree& tree_;
  off_t byte_;
  Mutex mutex_;
  std::weak_ptr<const File> posted_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
