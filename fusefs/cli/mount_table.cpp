#include "fusefs/cli/mount_table.h"

#include <fmt/format.h>
#include <sys/statfs.h>
#include <unistd.h>
#include <filesystem>
#include <fstream>
#include <set>
#include "engine/os/mounts.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

/// Without entering the mount, which may be dead.
std::string resolved_mount_point(const std::string& given) {
  std::error_code error;
  std::filesystem::path path = std::filesystem::absolute(given, error);
  if (const auto whole = std::filesystem::canonical(path, error); !error) return whole;
  while (path.has_relative_path() && (!path.has_filename() || path.filename() == "."))
    path = path.parent_path();
  const auto whole = std::filesystem::canonical(path, error);
  return error ? std::filesystem::canonical(path.parent_path(), error) / path.filename() : whole;
}

}  // namespace

std::optional<std::string> find_mount(const std::string& path) {
  std::string mount_point = resolved_mount_point(path);
  return storhfs_mount_points().contains(mount_point) ? std::optional(std::move(mount_point)) : std::nullopt;
}

std::string require_mount(const std::string& path) {
  auto found = find_mount(path);
  if (!found)
    throw Error(EINVAL,
                path + " is not where a storhfs is mounted; findmnt -t fuse.storhfs lists the mounts");
  return std::move(*found);
}

bool is_dead(const std::string& mount_point) {
  struct statfs usage {};
  return ::statfs(mount_point.c_str(), &usage) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

std::vector<std::string> users_of(const std::string& mount_point) {
  namespace files = std::filesystem;
  std::set<std::string> lines;
  std::error_code gone;  // Processes come and go, and not all are ours to look at.
  const auto entries_of = [&](const files::path& directory) {
    std::vector<files::path> paths;
    for (files::directory_iterator at(directory, gone); !gone && at != files::directory_iterator();
         at.increment(gone))
      paths.push_back(at->path());
    return paths;
  };
  for (const files::path& process : entries_of("/proc")) {
    const std::string pid = process.filename();
    if (pid.find_first_not_of("0123456789") != std::string::npos || pid == std::to_string(::getpid()))
      continue;
    std::vector<files::path> links = entries_of(process / "fd");
    links.push_back(process / "cwd");
    for (const files::path& link : links) {
      const std::string target = files::read_symlink(link, gone);
      if (target != mount_point && !target.starts_with(mount_point + '/')) continue;
      std::string command;
      std::getline(std::ifstream(process / "comm"), command);
      lines.insert(fmt::format("{} (pid {}) {} {}", command, pid,
                               link.filename() == "cwd" ? "is in" : "has open", target));
    }
  }
  return {lines.begin(), lines.end()};
}

}  // namespace storhfs
