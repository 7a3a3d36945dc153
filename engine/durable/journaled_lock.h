#pragma once

#include "engine/durable/collection_lock.h"
#include "engine/durable/journal.h"
#include "engine/util/path.h"

#include <atomic>

namespace storhfs {

/// A collection's lock with its journal, which exists for as long as this writer may leave anything behind.
class JournaledLock : Pinned {
 public:
  JournaledLock(DurableTree& tree, const Site& site) : tree_(tree), site_(site), lock_(tree, site) {}
  ~JournaledLock();

  void with_journal(const Caller& caller, FunctionRef<void(const Ownership&, const Journal&)> work);
  void without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
    lock_.with(caller, work);
  }
  /// Only under the lock.
  void discard_journal();

 private:
  DurableTree& tree_;
  Site site_;
  CollectionLock lock_;
  std::atomic<bool> has_journal_ = false;
};

}  // namespace storhfs
