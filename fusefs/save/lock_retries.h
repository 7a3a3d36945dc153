#pragma once

#include "engine/os/content.h"
#include "engine/os/file_lock.h"
#include "engine/os/scheduler.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/invalidation_queue.h"

#include <map>

namespace storhfs {

/// Moves the wait for storh's lock out of the kernel's lock on a directory.
///
/// The kernel holds its lock during a rename or a removal, and listings and lookups queue behind it. So when
/// storh's lock is busy, the request is sent back with ESTALE. The kernel starts the system call again, and
/// first asks for the directory's attributes, without its lock. That request waits for storh's lock, which is
/// then kept for the caller's second attempt. Thread-safe.
class LockRetries : Pinned {
 public:
  /// The version of a file that the first attempt found, for the second to compare with.
  struct Seen {
    std::string path;
    ContentPtr content;
  };
  using Work = FunctionRef<void(const Caller&, Seen&)>;

  LockRetries(const Os& os, Scheduler& scheduler, InvalidationQueue& invalidations)
      : os_(os), scheduler_(scheduler), invalidations_(invalidations) {}

  /// `work` changes nothing if it throws LockBusy.
  void run(const Caller& caller, NodeId directory, Work work);
  /// For each request for a directory's attributes. Returns false if the kernel must not keep the answer.
  bool pass(const Caller& caller, NodeId directory);
  /// Releases the locks that are kept for callers who will not come back.
  void clear();

 private:
  enum class Stage : std::uint8_t { kSentBack, kComingBack };
  struct Wait {
    Stage stage;
    NodeId directory;
    LockBusy busy;
    Seen seen;
    Instant expires;  // In case the caller is killed on the way.
    LockPtr lock;
  };

  std::optional<Wait> take_wait(pid_t thread);
  bool has_waiters(const LockBusy& busy);
  void keep_for(pid_t thread, LockPtr lock);

  const Os& os_;
  Scheduler& scheduler_;
  InvalidationQueue& invalidations_;
  Mutex mutex_;
  std::map<pid_t, Wait> waits_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
