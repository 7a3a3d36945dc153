#pragma once

#include <sys/types.h>
#include <optional>
#include <string>
#include <vector>

#include "engine/os/process.h"

namespace storhfs {

/// The absolute path of the storhfs mount at `path`, even a dead one. Empty if there is none.
std::optional<std::string> find_mount(const std::string& path);
/// Throws if there is none.
std::string require_any_mount(const std::string& path);
/// Throws also for a bind mount that shows only a part of the store.
std::string require_mount(const std::string& path);
struct PathInMount {
  std::string mount_point;
  /// From the top of the mount.
  std::string inside;
};
/// The end of `path` need not exist. Empty if it is in no storhfs mount. For a path in a bind mount of a
/// part, this is the same place in the whole mount, if that is in reach.
std::optional<PathInMount> find_path_in_mount(const std::string& path);
PathInMount require_path_in_mount(const std::string& path);
bool is_dead(const std::string& mount_point);

/// What `.storhfs/daemon` says. Every version must be able to read it.
struct DaemonFacts {
  std::string version;
  /// As the daemon's own pid namespace numbers it.
  ProcessId process;

  static DaemonFacts of_this_process();
  /// Empty if the daemon does not say.
  static std::optional<DaemonFacts> of(const std::string& mount_point);
  [[nodiscard]] std::string text() const;
};
/// Throws, with the remedy, if the mount's daemon is of another version than this program.
void require_same_version(const std::string& mount_point);

/// A line for each file in the mount that a process has open, as far as we may look.
std::vector<std::string> users_of(const std::string& mount_point);

}  // namespace storhfs
