#pragma once

#include "engine/bulk/limits.h"
#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// Sizes the batches of one directory by the time for which the last ones have held storh's lock.
/// Thread-safe.
class Pacer : Pinned {
 public:
  [[nodiscard]] std::size_t batch_size() const;
  /// Until then the lock is left to others.
  [[nodiscard]] Instant next_turn() const;
  /// A batch of this size has just let go of the lock.
  void held(std::size_t size, Duration time);

 private:
  mutable Mutex mutex_;
  std::size_t batch_size_ GUARDED_BY(mutex_) = bulk_limits::kSmallestBatch;
  Duration shortest_hold_ GUARDED_BY(mutex_) = std::chrono::hours(1);
  Instant next_turn_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
