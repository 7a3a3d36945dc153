#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/format/engine_layout.h"
#include "engine/os/file_lock.h"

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

}  // namespace storhfs
