#pragma once

#include "engine/os/scheduler.h"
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

}  // namespace storhfs
