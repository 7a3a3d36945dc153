#include "fusefs/cli/preflight.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <filesystem>
#include <fstream>

#include "engine/os/directory.h"

namespace storhfs {
namespace {

namespace stdfs = std::filesystem;

constexpr long kFuseMagic = 0x65735546;

template <typename... Args>
[[noreturn]] void refuse(int code, fmt::format_string<Args...> format, Args&&... arguments) {
  throw Error(code, fmt::format(format, std::forward<Args>(arguments)...));
}

/// By identity rather than by name, so that a bind mount cannot hide it.
bool is_inside(stdfs::path inner, const stdfs::path& outer) {
  std::error_code ignored;
  while (!stdfs::equivalent(inner, outer, ignored)) {
    if (!inner.has_relative_path()) return false;
    inner = inner.parent_path();
  }
  return true;
}

bool is_mounted_on(const std::string& path) {
  struct statx found{};
  return ::statx(AT_FDCWD, path.c_str(), AT_NO_AUTOMOUNT, 0, &found) == 0 &&
         (found.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void check_not_busy(const std::string& path, bool nonempty) {
  struct statfs filesystem{};
  if (::statfs(path.c_str(), &filesystem) != 0 && errno == ENOTCONN) {
    refuse(ENOTCONN, "mount point {0} is a dead mount; clear it with: fusermount3 -u {0}", path);
  }
  if (filesystem.f_type == AUTOFS_SUPER_MAGIC) return;
  if (is_mounted_on(path)) {
    if (filesystem.f_type == kFuseMagic) {
      refuse(EBUSY, "mount point {0} is busy: it is already mounted; unmount it with: fusermount3 -u {0}",
             path);
    }
    if (!nonempty) {
      refuse(EBUSY,
             "mount point {} is busy: a filesystem is already mounted there; unmount it, or add -o nonempty",
             path);
    }
  }
  std::error_code unreadable;
  if (!nonempty && !stdfs::is_empty(path, unreadable) && !unreadable) {
    refuse(ENOTEMPTY, "mount point {} is not empty; use an empty directory, or add -o nonempty", path);
  }
}

bool users_may_allow_others() {
  std::ifstream configuration("/etc/fuse.conf");
  for (std::string line; std::getline(configuration >> std::ws, line);) {
    if (line.starts_with("user_allow_other")) return true;
  }
  return false;
}

}  // namespace

std::string checked_root(const std::string& path) {
  std::error_code error;
  std::string root = stdfs::canonical(path, error);
  if (error) {
    refuse(error.value(),
           "cannot open the store {}: {}; give the directory that storh writes to, or make one with: storhfs "
           "demo DIR",
           path, error.message());
  }
  if (!stdfs::is_directory(root, error)) {
    refuse(ENOTDIR, "the store {} is not a directory; give the directory that storh writes to", path);
  }
  if (::access(root.c_str(), R_OK | X_OK) != 0) {
    refuse(EACCES, "cannot read the store {}: {}; run storhfs as its owner or as root", path,
           errno_text(errno));
  }
  return root;
}

std::string checked_mount_point(const MountOptions& options) {
  const std::string& given = options.mount_point;
  if (options.is_handed_over()) return given;
  std::error_code error;
  std::string path = stdfs::canonical(given, error);
  const bool is_directory = !error && stdfs::is_directory(path, error);
  if (error.value() == ENOTCONN) check_not_busy(given, false);
  if (error.value() == ENOENT)
    refuse(ENOENT, "mount point {0} does not exist; create it with: mkdir -p {0}", given);
  if (error) {
    refuse(error.value(), "cannot use mount point {}: {}; choose an empty directory of your own", given,
           error.message());
  }
  if (!is_directory) refuse(ENOTDIR, "mount point {} is not a directory; give an empty directory", given);
  if (is_inside(path, options.root)) {
    refuse(EINVAL, "mount point {} is inside the store {}; choose a directory outside it", given,
           options.root);
  }
  if (is_inside(options.root, path)) {
    refuse(EINVAL, "mount point {} would hide the store {} from its application; choose another directory",
           given, options.root);
  }
  check_not_busy(path, options.nonempty);
  if (::geteuid() != 0 && ::access(path.c_str(), W_OK) != 0) {
    refuse(EACCES, "you may not write to mount point {}; choose an empty directory of your own", given);
  }
  return path;
}

bool may_depend_on_acls(const std::string& root) {
  if (::geteuid() == 0) return false;
  Os os;
  const Directory top = Directory::open_root(os, root);
  const auto is_anothers_with_acl = [&](std::string_view name, EntryType type) {
    const auto entry =
        type == EntryType::kDirectory ? top.find_file(std::string(name), O_PATH) : std::nullopt;
    return entry && entry->stat().uid != ::geteuid() && !entry->acl().empty();
  };
  return is_anothers_with_acl("", EntryType::kDirectory) || top.has_entry("", is_anothers_with_acl);
}

void check_fuse_is_usable(const MountOptions& options) {
  const auto wide = options.flag_for_others();
  if (options.is_handed_over()) {
    if (!wide || options.asks_for_permission_checks) return;
    refuse(EPERM,
           "with drop_privileges and {}, nobody's permissions would be checked; add default_permissions",
           *wide);
  }
  const UniqueFd device(::open("/dev/fuse", O_RDWR | O_CLOEXEC));
  if (!device) {
    const int code = errno;
    refuse(code, "cannot open /dev/fuse: {}; {}", errno_text(code),
           code == EACCES || code == EPERM
               ? "run as root, or have root run: chmod 666 /dev/fuse"
               : "run modprobe fuse, or start the container with --device /dev/fuse");
  }
  if (wide && ::geteuid() != 0 && !users_may_allow_others()) {
    refuse(EPERM, "only root may use {}; mount as root, or add user_allow_other to /etc/fuse.conf", *wide);
  }
}

}  // namespace storhfs
