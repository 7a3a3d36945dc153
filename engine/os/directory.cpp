#include "engine/os/directory.h"

#include <fmt/format.h>

#include <dirent.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <vector>

#include "engine/os/backdating.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

bool means_absent(long result) { return result == -ENOENT || result == -ENOTDIR || result == -ELOOP; }

/// What openat2 does, for kernels and sandboxes that lack it.
long open_step_by_step(int directory, std::string_view path, int flags, mode_t mode) {
  UniqueFd step;
  while (true) {
    const auto slash = path.find('/');
    const std::string name(path.substr(0, slash));
    if (name == "..") {
      errno = EXDEV;
      return -1;
    }
    if (slash == std::string_view::npos) return ::openat(directory, name.c_str(), flags, mode);
    directory = ::openat(directory, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) return -1;
    step.reset(directory);
    path.remove_prefix(slash + 1);
  }
}

/// With each of `choices` as the flags, until one is not forbidden.
long open_without_symlinks(int directory, const char* path, std::initializer_list<int> choices, mode_t mode) {
  const auto try_each = [&](const auto& open) {
    long fd = -1;
    for (const int flags : choices) {
      fd = open(flags);
      if (fd >= 0 || errno != EPERM) break;
    }
    return fd;
  };
  const long fd = try_each([&](int flags) {
    open_how how{.flags = static_cast<unsigned>(flags),
                 .mode = (flags & O_CREAT) != 0 ? mode : 0,
                 .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    return ::syscall(SYS_openat2, directory, path, &how, sizeof how);
  });
  // A sandbox that does not know the call answers EPERM.
  if (fd >= 0 || (errno != ENOSYS && errno != EPERM)) return fd;
  return try_each([&](int flags) { return open_step_by_step(directory, path, flags, mode); });
}

bool is_on_overlay(const Directory& directory) {
  struct statfs filesystem{};
  return ::fstatfs(directory.fd(), &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

/// Within an overlay it is never EXDEV, which tools would answer with a copy and a removal.
Error rename_failure(long result, std::string_view action, const Directory& from, const std::string& name,
                     const Directory& target, const std::string& new_name) {
  if (result == -EXDEV && is_on_overlay(from) && is_on_overlay(target)) {
    return {EPERM, fmt::format("{} is in a lower layer of an overlay, where no directory can be renamed; "
                               "keep the store on a volume, or mount the overlay with redirect_dir=on",
                               join_path(from.path(), name))};
  }
  return Error::from_os(static_cast<int>(-result), action, join_path(target.path(), new_name));
}

}  // namespace

Directory Directory::open_root(Os& os, const std::string& path) {
  const long fd = os.call(OsCall::kOpen, AT_FDCWD,
                          [&] { return ::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC); });
  if (fd < 0) throw Error::from_os(static_cast<int>(-fd), "open", path);
  return Directory(File(os, UniqueFd(static_cast<int>(fd)), ""));
}

long Directory::open_beneath(const std::string& path, int flags, mode_t mode) const {
  const char* relative = path.empty() ? "." : path.c_str();
  flags |= O_CLOEXEC | O_NOFOLLOW;
  return os().call(OsCall::kOpen, fd(), [&] {
    if ((flags & O_PATH) != 0) return open_without_symlinks(fd(), relative, {flags}, mode);
    // A FIFO under a record's name must not hang us. Only the owner may ask to leave the atime alone.
    return open_without_symlinks(fd(), relative, {flags | O_NONBLOCK | O_NOATIME, flags | O_NONBLOCK}, mode);
  });
}

std::optional<File> Directory::find_file(const std::string& path, int flags) const {
  const long opened = open_beneath(path, flags, 0);
  if (means_absent(opened)) return std::nullopt;
  std::string full_path = join_path(this->path(), path);
  if (opened < 0) throw Error::from_os(static_cast<int>(-opened), "open", full_path);
  return File(os(), UniqueFd(static_cast<int>(opened)), std::move(full_path));
}

std::optional<Directory> Directory::find_directory(const std::string& path, int flags) const {
  auto file = find_file(path, flags | O_DIRECTORY);
  if (!file) return std::nullopt;
  return Directory(std::move(*file));
}

File Directory::open_file(const std::string& path, int flags, mode_t mode) const {
  const long opened = open_beneath(path, flags, mode);
  std::string full_path = join_path(this->path(), path);
  if (opened < 0) throw Error::from_os(static_cast<int>(-opened), "open", full_path);
  return {os(), UniqueFd(static_cast<int>(opened)), std::move(full_path)};
}

Directory Directory::open_directory(const std::string& path, int flags) const {
  return Directory(open_file(path, flags | O_DIRECTORY));
}

std::optional<FileStat> Directory::stat_of(const std::string& path) const {
  if (path.find('/') == std::string::npos) return stat_of_checked_path(path);
  const auto file = find_file(path, O_PATH);
  if (!file) return std::nullopt;
  return file->stat();
}

std::optional<FileStat> Directory::stat_of_checked_path(const std::string& path) const {
  struct statx raw{};
  const long result = os().call(OsCall::kStat, fd(), [&] {
    return ::statx(fd(), path.c_str(), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH,
                   FileStat::kStatxFields, &raw);
  });
  if (means_absent(result)) return std::nullopt;
  if (result < 0) throw Error::from_os(static_cast<int>(-result), "stat", join_path(this->path(), path));
  const FileStat stat = FileStat::from(raw);
  if (!may_be_backdated(stat.mtime) || path.empty()) return stat;
  const auto file = find_file(path, O_PATH);
  return file ? std::optional(file->stat()) : std::nullopt;
}

EntryType Directory::type_of(const char* name, unsigned char listed_type) const {
  unsigned type = listed_type;
  if (type == DT_UNKNOWN) {
    const auto found = stat_of(name);
    type = found ? IFTODT(unsigned{found->mode}) : type;
  }
  if (type == DT_REG) return EntryType::kRegular;
  if (type == DT_DIR) return EntryType::kDirectory;
  return type == DT_LNK ? EntryType::kSymlink : EntryType::kOther;
}

bool Directory::list(const std::string& path, FunctionRef<void(std::string_view, EntryType)> visit) const {
  return list_with_inodes(
      path, [&](std::string_view name, EntryType type, std::uint64_t /*inode*/) { visit(name, type); });
}

bool Directory::list_with_inodes(const std::string& path,
                                 FunctionRef<void(std::string_view, EntryType, std::uint64_t)> visit) const {
  return list_while(path, [&](std::string_view name, EntryType type, std::uint64_t inode) {
    visit(name, type, inode);
    return true;
  });
}

bool Directory::has_entry(const std::string& path,
                          FunctionRef<bool(std::string_view, EntryType)> matches) const {
  bool found = false;
  list_while(path, [&](std::string_view name, EntryType type, std::uint64_t /*inode*/) {
    found = matches(name, type);
    return !found;
  });
  return found;
}

bool Directory::list_while(const std::string& path,
                           FunctionRef<bool(std::string_view, EntryType, std::uint64_t)> goes_on) const {
  const auto listed = find_directory(path, O_RDONLY);
  if (!listed) return false;
  std::vector<char> buffer(std::size_t{32} << 10U);
  while (true) {
    const long size = os().call(OsCall::kList, listed->fd(),
                                [&] { return ::getdents64(listed->fd(), buffer.data(), buffer.size()); });
    if (size == 0) return true;
    if (size == -ENOENT) return false;
    if (size < 0) throw Error::from_os(static_cast<int>(-size), "list", listed->path());
    dirent64 head{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += head.d_reclen) {
      std::memcpy(&head, &buffer[at], offsetof(dirent64, d_name));
      const char* name = &buffer[at + offsetof(dirent64, d_name)];
      const std::string_view text(name);
      if (text != "." && text != ".." && !goes_on(text, listed->type_of(name, head.d_type), head.d_ino))
        return true;
    }
  }
}

bool Directory::make_directory(const std::string& name, mode_t mode) const {
  const long result =
      os().call(OsCall::kMakeEntry, fd(), [&] { return ::mkdirat(fd(), name.c_str(), mode); });
  if (result == -EEXIST) return false;
  if (result < 0) throw Error::from_os(static_cast<int>(-result), "create", join_path(path(), name));
  return true;
}

std::vector<std::string> Directory::names(const std::string& path) const {
  std::vector<std::string> found;
  list(path, [&](std::string_view name, EntryType /*type*/) { found.emplace_back(name); });
  std::ranges::sort(found);
  return found;
}

void Directory::make_file(const std::string& name, mode_t mode) const {
  checked(OsCall::kMakeEntry, "create", [&] { return ::mknodat(fd(), name.c_str(), mode, 0); }, name);
}

void Directory::make_symlink(const std::string& name, const std::string& target) const {
  checked(
      OsCall::kMakeEntry, "create", [&] { return ::symlinkat(target.c_str(), fd(), name.c_str()); }, name);
}

std::string Directory::read_symlink(const std::string& name) const {
  std::string target(PATH_MAX, '\0');
  target.resize(static_cast<std::size_t>(checked(
      OsCall::kRead, "read", [&] { return ::readlinkat(fd(), name.c_str(), target.data(), target.size()); },
      name)));
  return target;
}

void Directory::link(const std::string& name, const Directory& target, const std::string& new_name) const {
  checked(
      OsCall::kMakeEntry, "link",
      [&] { return ::linkat(fd(), name.c_str(), target.fd(), new_name.c_str(), 0); }, name);
}

bool Directory::link_if_possible(const std::string& name, const Directory& target) const {
  return unless_it_fails_with({EPERM, EXDEV, EMLINK, EOPNOTSUPP}, [&] {
    link(name, target, name);
    return true;
  });
}

void Directory::rename(const std::string& name, const Directory& target, const std::string& new_name) const {
  const long result = os().call(OsCall::kRename, target.fd(), [&] {
    return ::renameat(fd(), name.c_str(), target.fd(), new_name.c_str());
  });
  if (result < 0) throw rename_failure(result, "replace", *this, name, target, new_name);
}

bool Directory::exchange(const std::string& name, const std::string& other) const {
  const long result = os().call(OsCall::kRename, fd(), [&] {
    return ::renameat2(fd(), name.c_str(), fd(), other.c_str(), RENAME_EXCHANGE);
  });
  if (result < 0 && result != -EINVAL) throw rename_failure(result, "replace", *this, other, *this, other);
  return result == 0;
}

bool Directory::rename_if_free(const std::string& name, const Directory& target,
                               const std::string& new_name) const {
  const long result = os().call(OsCall::kRename, fd(), [&] {
    const int renamed = ::renameat2(fd(), name.c_str(), target.fd(), new_name.c_str(), RENAME_NOREPLACE);
    if (renamed == 0 || errno != EINVAL) return renamed;
    // Network filesystems lack the flag. A directory cannot be linked, but replaces only an empty one.
    if (::linkat(fd(), name.c_str(), target.fd(), new_name.c_str(), 0) == 0)
      return ::unlinkat(fd(), name.c_str(), 0);
    return errno == EEXIST ? -1 : ::renameat(fd(), name.c_str(), target.fd(), new_name.c_str());
  });
  if (result == -EEXIST || result == -ENOTEMPTY) return false;
  if (result < 0) throw rename_failure(result, "create", *this, name, target, new_name);
  return true;
}

void Directory::remove_file(const std::string& name) const {
  checked(
      OsCall::kRemove, "remove",
      [&] { return ::unlinkat(fd(), name.c_str(), 0) != 0 && errno != ENOENT ? -1 : 0; }, name);
}

void Directory::remove_directory(const std::string& name) const {
  checked(
      OsCall::kRemove, "remove",
      [&] { return ::unlinkat(fd(), name.c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT ? -1 : 0; }, name);
}

void Directory::remove_tree(const std::string& name) const {
  const auto inner = find_directory(name);
  if (!inner) {
    remove_file(name);
    return;
  }
  for (const std::string& entry : inner->names("")) inner->remove_tree(entry);
  remove_directory(name);
}

void Directory::try_remove_tree(const std::string& name) const noexcept {
  try {
    remove_tree(name);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace storhfs
