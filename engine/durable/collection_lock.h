#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/os/caller.h"

namespace storhfs {

/// storh's way into a collection: its lock file, and a marker that says who is writing.
class CollectionLock : Pinned {
 public:
  CollectionLock(DurableTree& tree, std::string collection, std::string_view lock_file, bool with_marker);
  ~CollectionLock();

  /// Does `work` under the lock, and gives it the ownership that new files are to get.
  void with(const Caller& caller, FunctionRef<void(const Ownership&)> work);

 private:
  void place_marker(const Ownership& owner);

  DurableTree& tree_;
  std::string collection_;
  std::string lock_path_;
  bool with_marker_;
  std::mutex mutex_;    // Taken after the file lock, so never waited for; it orders memory.
  std::string marker_;  // Guarded by mutex_.
};

}  // namespace storhfs
