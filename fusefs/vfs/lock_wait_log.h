#pragma once

#include <list>
#include <optional>

#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/os/scheduler.h"
#include "engine/util/histogram.h"

namespace storhfs {

/// Knows who waits for which of the store's locks, and logs the waits that are long. Thread-safe.
class LockWaitLog : Pinned {
 public:
  struct Wait {
    std::string path;
    uid_t user;
    pid_t thread;
    Instant since;
  };

  LockWaitLog(const Directory& root, Scheduler& scheduler, Log& log)
      : root_(root), scheduler_(scheduler), log_(log) {}

  [[nodiscard]] LockWait begin(const Caller& caller, const std::string& path);

  /// Oldest first.
  [[nodiscard]] std::vector<Wait> current() const;
  [[nodiscard]] const Histogram& ended() const { return ended_; }

 private:
  struct Entry {
    Wait wait;
    /// When it is logged, if it is the first in its line by then. Empty once it has been.
    std::optional<Instant> due;
  };
  using Waits = std::list<Entry>;

  void end(Waits::iterator entry);
  void log_long_waits();

  const Directory& root_;
  Scheduler& scheduler_;
  Log& log_;
  Histogram ended_;
  mutable Mutex mutex_;
  Waits waits_ GUARDED_BY(mutex_);
  bool is_scheduled_ GUARDED_BY(mutex_) = false;
};

}  // namespace storhfs
