#pragma once

#include "engine/durable/collection_lock.h"
#include "engine/durable/journal.h"
#include "engine/util/mutex.h"
#include "engine/util/path.h"

#include <atomic>

namespace storhfs {

/// A collection's lock with its journal, which exists for as long as this writer may leave anything behind.
/// Unlike storh it leaves no marker in writers/: the application would take one of another user or container
/// for a crash's, and sweep the whole collection.
class JournaledLock : Pinned {
 public:
  JournaledLock(DurableTree& tree, const Site& site) : tree_(tree), site_(site) {}
  ~JournaledLock();

  // Both do `work` under the lock, and give it the ownership that new files are to get.
  void with_journal(const Caller& caller, FunctionRef<void(const Ownership&, const Journal&)> work);
  void without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work);
  /// Only under the lock.
  void discard_journal();

 private:
  DurableTree& tree_;
  Site site_;
  Mutex mutex_;  // Taken after the file lock, so never waited for; it orders memory.
  std::atomic<bool> has_journal_ = false;
};

}  // namespace storhfs
