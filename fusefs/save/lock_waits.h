#pragma once

#include <map>

#include "fusefs/save/editor.h"
#include "fusefs/vfs/invalidation_queue.h"

namespace storhfs {

/// Moves the wait for storh's lock out of the kernel's lock on a directory.
///
/// The kernel holds that one during a rename or a removal, and listings and lookups queue behind it. So when
/// storh's lock is busy, the request fails with ESTALE. The kernel starts the system call again, and first
/// asks for the directory's attributes, without the lock. The caller waits there.
class LockWaits : Pinned {
 public:
  LockWaits(const Os& os, InvalidationQueue& invalidations) : os_(os), invalidations_(invalidations) {}

  /// `work` changes nothing if it throws EINTR.
  void run(const Caller& caller, NodeId directory, Editor& editor, FunctionRef<void(const Caller&)> work);
  /// For each request for a directory's attributes. Returns false if the kernel must not keep the answer.
  bool pass(const Caller& caller, NodeId directory);

 private:
  struct Wait {
    NodeId directory;
    Editor* editor;
    Instant expires;  // In case the caller is killed before it comes back.
    bool over = false;
  };

  const Os& os_;
  InvalidationQueue& invalidations_;
  std::mutex mutex_;
  std::map<pid_t, Wait> waits_;  // Guarded by mutex_.
};

}  // namespace storhfs
