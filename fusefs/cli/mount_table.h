#pragma once

#include <sys/types.h>
#include <optional>
#include <string>
#include <vector>

namespace storhfs {

/// The absolute path of the storhfs mount at `path`, even a dead one. Empty if there is none.
std::optional<std::string> find_mount(const std::string& path);
/// Throws if there is none.
std::string require_mount(const std::string& path);
bool is_dead(const std::string& mount_point);
/// A line for each file in the mount that a process has open, as far as we may look.
std::vector<std::string> users_of(const std::string& mount_point);

}  // namespace storhfs
