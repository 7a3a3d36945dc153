#include "fusefs/control/lock_status.h"

#include <map>

#include "engine/os/access.h"
#include "engine/os/lock_table.h"

namespace storhfs {

std::vector<LockStatus> locks_in_use(const Caller& caller, const Directory& root, const Catalog& catalog,
                                     const LockWaitLog& waits) {
  std::map<std::string, std::vector<LockStatus::Waiter>> lines;
  for (const Site& site : catalog.collections) {
    if (may_access(caller, root, site.collection, R_OK | X_OK)) lines.try_emplace(site.lock_path());
  }
  for (const LockWaitLog::Wait& wait : waits.current()) {
    if (needs_no_check(caller) || lines.contains(wait.path))
      lines[wait.path].push_back({ProcessName::of(wait.thread, wait.user), root.os().now() - wait.since});
  }

  const LockTable table = LockTable::read();
  std::vector<LockStatus> locks;
  for (auto& [path, waiters] : lines) {
    const LockTable::Users users = table.users_of(root, path);
    for (const pid_t process : users.waiters) {
      // The daemon waits for those who are listed already.
      if (process != ::getpid()) waiters.push_back({ProcessName::of(process), std::nullopt});
    }
    if (!users.holder && waiters.empty()) continue;
    locks.push_back({path, users.holder ? std::optional(ProcessName::of(*users.holder)) : std::nullopt,
                     std::move(waiters)});
  }
  return locks;
}

}  // namespace storhfs
