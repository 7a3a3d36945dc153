#pragma once

#include "engine/store/directory_writer.h"
#include "fusefs/save/background_work.h"
#include "fusefs/save/overlay.h"
#include "fusefs/save/removal_clock.h"

namespace storhfs {

/// Carries out one directory's pending changes: when they fall due, and when somebody needs them in the
/// store. Thread-safe.
class Flusher : Pinned {
 public:
  /// Told of a change that was acknowledged and did not reach the store.
  using OnDropped = std::function<void(const PendingChange&, const Error&)>;

  Flusher(DirectoryWriter& writer, Overlay& overlay, const BackgroundWork& background, OnDropped on_dropped)
      : writer_(writer),
        overlay_(overlay),
        background_(background),
        on_dropped_(std::move(on_dropped)),
        clock_(writer.root().os()) {}

  [[nodiscard]] RemovalClock& removal_clock() { return clock_; }
  /// Call it after adding a change to the overlay.
  void wake();

  void flush(const Caller& caller, Overlay::Filter matches);
  void flush_saves(const Caller& caller);
  void flush_all(const Caller& caller);
  /// All saves, and the removals whose delay is over.
  void flush_saves_and_due(const Caller& caller);
  /// Throws, once, the first failure that came too late to report.
  void report_late_failure();

 private:
  void tick();
  void conclude(const std::vector<PendingChange>& changes, const std::vector<Outcome>& outcomes);
  void drop(const PendingChange& change, const Outcome& outcome);

  DirectoryWriter& writer_;
  Overlay& overlay_;
  BackgroundWork background_;
  OnDropped on_dropped_;
  RemovalClock clock_;
  std::atomic<bool> ticking_ = false;
  std::weak_ptr<void> background_flush_;  // Alive while one runs or waits. Only tick() uses it.
  Mutex mutex_;
  std::optional<Error> late_failure_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
