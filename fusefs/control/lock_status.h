#pragma once

#include <string>
#include <vector>

#include "engine/format/catalog.h"
#include "engine/os/process.h"
#include "fusefs/vfs/lock_wait_log.h"

namespace storhfs {

/// A lock that somebody holds or waits for.
struct LockStatus {
  struct Waiter {
    ProcessName process;
    /// Empty for those who do not wait through this mount.
    std::optional<Duration> time;
  };

  std::string path;
  /// Empty if this machine cannot see them.
  std::optional<ProcessName> holder;
  /// Those who wait through this mount come first, in the order in which they came.
  std::vector<Waiter> waiters;
};

/// Those of the collections that the caller may list. Root and the daemon's user also see any other lock for
/// which the mount waits.
std::vector<LockStatus> locks_in_use(const Caller& caller, const Directory& root, const Catalog& catalog,
                                     const LockWaitLog& waits);

}  // namespace storhfs
