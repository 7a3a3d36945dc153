#include "fusefs/cli/mount_table.h"

#include <fmt/format.h>
#include <sys/statfs.h>
#include <unistd.h>
#include <filesystem>
#include <fstream>
#include <set>
#include "engine/os/mounts.h"
#include "engine/os/process.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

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

/// Absolute and without symlinks, also if what the path leads to does not exist.
std::filesystem::path resolved_path(const std::string& given) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int links = 0; links < kMostLinks && !error; ++links) {
    path = fs::weakly_canonical(path, error);
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    if (!error && no_link) return path;
    path = path.parent_path() / target;
  }
  throw Error::from_os(error ? error.value() : ELOOP, "find", given);
}

bool lead_to_same_file(const std::string& left, const std::string& right) {
  std::error_code unreachable;
  return std::filesystem::equivalent(left, right, unreachable);
}

/// The daemon does less for a part than for the whole.
PathInMount widest_way_to(const std::map<std::string, StorhfsMount>& mounts, PathInMount path) {
  const StorhfsMount& own = mounts.at(path.mount_point);
  if (own.part.empty()) return path;
  for (const auto& [point, other] : mounts) {
    if (other.part.empty() && other.device == own.device && other.is_read_only == own.is_read_only &&
        lead_to_same_file(join_path(point, own.part), path.mount_point))
      return {point, join_path(own.part, path.inside)};
  }
  return path;
}

bool is_part(const std::string& mount_point) { return !storhfs_mounts()[mount_point].part.empty(); }

}  // namespace

std::optional<std::string> find_mount(const std::string& path) {
  std::string mount_point = resolved_mount_point(path);
  return storhfs_mount_points().contains(mount_point) ? std::optional(std::move(mount_point)) : std::nullopt;
}

std::string require_any_mount(const std::string& path) {
  auto found = find_mount(path);
  if (!found)
    throw Error(EINVAL,
                path + " is not where a storhfs is mounted; findmnt -t fuse.storhfs lists the mounts");
  return std::move(*found);
}

std::string require_mount(const std::string& path) {
  std::string mount_point = require_any_mount(path);
  if (is_part(mount_point))
    throw Error(EINVAL, path + " is a bind mount of a part of the store; name the mount of the whole store");
  return mount_point;
}

std::optional<PathInMount> find_path_in_mount(const std::string& path) {
  std::string whole = resolved_path(path);
  while (whole.ends_with('/')) whole.pop_back();
  const auto mounts = storhfs_mounts();
  for (std::string above = whole; !above.empty(); above.resize(parent_path(above).size())) {
    if (mounts.contains(above))
      return widest_way_to(mounts, {above, whole.substr(std::min(above.size() + 1, whole.size()))});
  }
  return std::nullopt;
}

PathInMount require_path_in_mount(const std::string& path) {
  auto found = find_path_in_mount(path);
  if (!found)
    throw Error(EINVAL, path + " is in no storhfs mount; mount the store, and name a path in the mount");
  if (::access((found->mount_point + "/.storhfs/ask").c_str(), F_OK) != 0 &&
      (errno == ENOENT || errno == ENOTDIR) && is_part(found->mount_point))
    throw Error(EINVAL, found->mount_point +
                            " is a bind mount through which no command reaches the daemon; bind a "
                            "collection or a directory, and not a file, a view or a snapshot");
  return std::move(*found);
}

bool is_dead(const std::string& mount_point) {
  struct statfs usage{};
  return ::statfs(mount_point.c_str(), &usage) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

DaemonFacts DaemonFacts::of_this_process() { return {STORHFS_VERSION, process_of(::getpid()).id}; }

std::optional<DaemonFacts> DaemonFacts::of(const std::string& mount_point) {
  std::ifstream file(mount_point + "/.storhfs/daemon");
  DaemonFacts facts;
  if (file >> facts.version >> facts.process.pid >> facts.process.started) return facts;
  return std::nullopt;
}

std::string DaemonFacts::text() const {
  return fmt::format("{} {} {}\n", version, process.pid, process.started);
}

void require_same_version(const std::string& mount_point) {
  const auto daemon = DaemonFacts::of(mount_point);
  if (daemon && daemon->version == STORHFS_VERSION) return;
  if (!daemon && ::access((mount_point + "/.storhfs/daemon").c_str(), R_OK) != 0 && errno != ENOENT)
    throw Error::from_os(errno, "reach the daemon of", mount_point);
  throw Error(
      EPROTO,
      fmt::format("{0} serves {1}, and this is storhfs {2}; run storhfs unmount {1}, and mount it again",
                  daemon ? "storhfs " + daemon->version : "another version of storhfs", mount_point,
                  STORHFS_VERSION));
}

std::vector<std::string> users_of(const std::string& mount_point) {
  std::set<std::string> lines;
  for_each_held_file([&](pid_t process, const std::string& link, const std::string& target) {
    if (target != mount_point && !target.starts_with(mount_point + '/')) return;
    lines.insert(fmt::format("{} (pid {}) {} {}", process_of(process).command, process,
                             link.ends_with("/cwd") ? "is in" : "has open", target));
  });
  return {lines.begin(), lines.end()};
}

}  // namespace storhfs
