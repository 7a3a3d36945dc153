#pragma once

#include "engine/durable/collection_lock.h"
#include "engine/durable/journal.h"
#include "engine/util/path.h"

namespace storhfs {

/// A collection's lock with its journal, which exists for as long as this writer may leave anything behind.
class JournaledLock : Pinned {
 public:
  JournaledLock(DurableTree& tree, const std::string& collection, std::string_view lock_file,
                bool with_marker)
      : tree_(tree),
        collection_(collection),
        lock_path_(join_path(collection, lock_file)),
        lock_(tree, collection, lock_file, with_marker) {}
  ~JournaledLock();

  void with_journal(const Caller& caller, FunctionRef<void(const Ownership&, const Journal&)> work);
  void without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
    lock_.with(caller, work);
  }
  /// Only under the lock.
  void discard_journal();

 private:
  DurableTree& tree_;
  std::string collection_;
  std::string lock_path_;
  CollectionLock lock_;
  bool has_journal_ = false;  // Guarded by lock_.
};

}  // namespace storhfs
