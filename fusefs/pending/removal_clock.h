#pragma once

#include <sys/types.h>

#include "engine/os/os.h"
#include "engine/util/mutex.h"
#include "fusefs/pending/limits.h"

namespace storhfs {

/// Measures the delay of one directory's removals. It runs only while no request can be waiting to create a
/// removed name again. So it stands still while the daemon does, and while requests queue up for the kernel's
/// lock on the directory, where the daemon cannot see them. Thread-safe.
class RemovalClock : Pinned {
 public:
  /// Exists during a request for which the kernel locks the directory.
  class NameChange : Pinned {
   public:
    NameChange(RemovalClock& clock, pid_t thread) : clock_(clock) { clock_.begin(thread); }
    ~NameChange() { clock_.end(); }

   private:
    RemovalClock& clock_;
  };

  enum class Requests : std::uint8_t { kServed, kBackedUp };

  explicit RemovalClock(const Os& os) : os_(os) {}

  void tick(Requests requests);
  [[nodiscard]] Duration now();

 private:
  void begin(pid_t thread);
  void end();
  void count_until(Instant time) REQUIRES(mutex_);

  const Os& os_;
  Mutex mutex_;
  Duration elapsed_ GUARDED_BY(mutex_){};
  Instant counted_until_ GUARDED_BY(mutex_);
  std::size_t changes_under_way_ GUARDED_BY(mutex_) = 0;
  Instant last_change_ended_ GUARDED_BY(mutex_);
  pid_t last_thread_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
