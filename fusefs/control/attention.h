#pragma once

#include <string>
#include <vector>

#include "engine/format/catalog.h"
#include "engine/os/process.h"
#include "engine/store/workspace.h"
#include "fusefs/save/refusals.h"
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

// The causes for which `storhfs status --check` calls a person. Each gives one line that says what to do, or
// nothing. A cause ends when it is dealt with.

using Cause = std::optional<std::string>;

Cause long_wait(const LockStatus& lock);
/// Counts those whose record nobody has saved or removed through storhfs since. A write of the application
/// mends nothing: it knows nothing of what was refused.
Cause unmended_refusals(History& history, const std::vector<Site>& collections,
                        const std::vector<Refusal>& kept);
Cause unwritable_disk(const Directory& root);
/// Damage for which every save to this site fails.
Cause unwritable_site(Workspace& workspace, const Site& site);
/// A scratch file that somebody probably meant as a record. `shown` is its path in the mount.
Cause forgotten_file(const std::string& shown, const FileStat& stat, WallTime now);

}  // namespace storhfs
