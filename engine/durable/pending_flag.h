#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/util/mutex.h"

#include <memory>

namespace storhfs {

/// Lets the writers of one directory know that a mount holds changes to it that the store does not have yet.
/// The flag is a lock on one byte of a file in the state directory, so it ends with its process.
/// Thread-safe.
///
/// A save of the bytes that are stored normally writes nothing, and so would not stop another mount's
/// pending change. A writer that finds the flag therefore makes a new version all the same, and does not
/// batch.
class PendingFlag : Pinned {
 public:
  using Raised = std::shared_ptr<const File>;

  PendingFlag(DurableTree& tree, std::string_view directory);
  /// The flag of an import. It cannot see what other processes hold back, and so asks them to write at
  /// once.
  static PendingFlag of_import(DurableTree& tree, const std::string& collection);

  /// The flag stands for as long as any result is held.
  [[nodiscard]] Raised raise();
  [[nodiscard]] bool is_raised_by_others();

 private:
  DurableTree& tree_;
  off_t byte_;
  Mutex mutex_;
  std::weak_ptr<const File> raised_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
