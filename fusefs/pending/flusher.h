#pragma once

#include "engine/bulk/bulk_writer.h"
#include "engine/os/scheduler.h"
#include "engine/store/directory_writer.h"
#include "fusefs/pending/overlay.h"
#include "fusefs/pending/removal_clock.h"
#include "fusefs/vfs/lock_wait_log.h"
#include "fusefs/vfs/request_counts.h"
#include "fusefs/vfs/waiting_room.h"

namespace storhfs {

/// The means for writes that no request is waiting for.
struct BackgroundWork {
  Scheduler& scheduler;
  WaitingRoom& waiting_room;
  LockWaitLog& lock_wait_log;
  const RequestCounts& requests;
  Log& log;

  /// Runs `work` now. If a lock is busy, it runs again from the waiting room. Nothing runs once the mount is
  /// ending.
  void run(const std::function<void(const Caller&)>& work, LockPtr lock = nullptr) const;
  /// Whether a request may be waiting that the daemon has not seen yet.
  [[nodiscard]] bool requests_backed_up() const {
    return requests.workers_busy() || waiting_room.blocks_a_directory();
  }
};

/// Carries out one directory's pending changes: when they fall due, and when somebody needs them in the
/// store. Thread-safe.
class Flusher : Pinned {
 public:
  /// Told of a change that was acknowledged and did not reach the store.
  using OnDropped = std::function<void(const PendingChange&, const Error&)>;
  /// Told of a removal that has given way to a later write.
  using OnOvertaken = std::function<void(const RecordId&)>;

  /// Its result keeps the flusher alive, for a task that runs later.
  using Keep = std::function<std::shared_ptr<void>()>;

  Flusher(DirectoryWriter& writer, Overlay& overlay, const BackgroundWork& background, Keep keep,
          OnDropped on_dropped, OnOvertaken on_overtaken)
      : writer_(writer),
        overlay_(overlay),
        background_(background),
        keep_(std::move(keep)),
        on_dropped_(std::move(on_dropped)),
        on_overtaken_(std::move(on_overtaken)),
        clock_(writer.root().os()) {}

  [[nodiscard]] RemovalClock& removal_clock() { return clock_; }
  /// Call it after adding a change to the overlay.
  void wake();

  /// For a removal that is to be carried out when this process exits.
  [[nodiscard]] std::shared_ptr<const Remover> watch_remover(ProcessId process);

  void flush(const Caller& caller, Overlay::Filter matches);
  void flush_saves(const Caller& caller);
  void flush_all(const Caller& caller);
  /// All saves, and the removals whose delay is over.
  void flush_saves_and_due(const Caller& caller);
  /// Throws, once, the first failure that came too late to report.
  void report_late_failure();
  [[nodiscard]] bool has_late_failure() {
    const Lock lock(mutex_);
    return late_failure_.has_value();
  }

 private:
  /// The changes that were chosen, and how far they have got.
  struct Run {
    Run(DirectoryWriter& writer, Pacer& pacer) : batch(writer, pacer) {}
    BulkWriter batch;
    std::vector<RecordId> ids;
    std::size_t next = 0;

    void choose(std::vector<RecordId> chosen) {
      ids = std::move(chosen);
      next = 0;
    }
    [[nodiscard]] bool is_over() const { return next == ids.size() && batch.empty(); }
  };
  enum class Reach : std::uint8_t { kOneBatch, kAll };

  [[nodiscard]] std::shared_ptr<void> take_turn();
  void advance(const Caller& caller, Run& run, Overlay::Filter matches, Reach reach);
  void flush_in_background(const Caller& caller);
  void tick();
  void flush_due_in_background();
  void look_for_exits();
  void conclude(const std::vector<PendingChange>& changes, const BulkWriter::Outcomes& outcomes);
  void drop(const PendingChange& change, const Outcome& outcome);

  DirectoryWriter& writer_;
  Overlay& overlay_;
  BackgroundWork background_;
  Keep keep_;
  OnDropped on_dropped_;
  OnOvertaken on_overtaken_;
  RemovalClock clock_;
  Pacer pacer_;
  Run background_run_{writer_, pacer_};  // It outlasts a wait for the lock.
  std::atomic<bool> is_run_open_ = false;
  std::atomic<bool> ticking_ = false;
  std::weak_ptr<void> background_flush_;  // Alive while one runs or waits. Only the scheduler uses it.
  Mutex mutex_;
  std::map<ProcessId, std::weak_ptr<Remover>> removers_ GUARDED_BY(mutex_);
  std::uint64_t turns_taken_ GUARDED_BY(mutex_) = 0;
  std::uint64_t turns_ended_ GUARDED_BY(mutex_) = 0;
  std::condition_variable turn_ended_;
  Instant last_removal_ GUARDED_BY(mutex_);
  std::optional<Error> late_failure_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
