#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/format/engine_layout.h"
#include "engine/os/file_lock.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// The directory is no longer the kind of collection that the caller took it for. Nothing was changed.
class EngineChanged : public Error {
 public:
  explicit EngineChanged(const Site& site);
};

/// Held while a directory becomes a collection, or another kind of collection. Each engine has its own lock
/// file, so storh's locks cannot keep two engines out of one directory.
[[nodiscard]] LockPtr lock_engines(const Caller& caller, DurableTree& tree);

/// Takes storh's lock on a collection. In a plain directory, the lock of a document collection makes one.
/// Throws EngineChanged.
[[nodiscard]] LockPtr lock_collection(const Caller& caller, DurableTree& tree, const Site& site);

/// What new directories in a collection are to get.
Ownership collection_ownership(const Directory& root, const std::string& collection);

/// storh's way into a collection. Unlike storh it leaves no marker in writers/: the application would take
/// one of another user or container for a crash's, and sweep the whole collection.
class CollectionLock : Pinned {
 public:
  CollectionLock(DurableTree& tree, Site site) : tree_(tree), site_(std::move(site)) {}

  /// Does `work` under the lock, and gives it the ownership that new files are to get.
  void with(const Caller& caller, FunctionRef<void(const Ownership&)> work);

 private:
  DurableTree& tree_;
  Site site_;
  Mutex mutex_;  // Taken after the file lock, so never waited for; it orders memory.
};

}  // namespace storhfs
