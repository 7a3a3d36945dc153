#include "engine/os/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <linux/fs.h>
#include <sys/ioctl.h>
#include "engine/os/backdating.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
long File::checked(OsCall what, std::string_view action, FunctionRef<long()> syscall,
                   std::string_view name) const {
  const long result = os_->call(what, fd(), syscall);
  if (result < 0) throw Error::from_os(static_cast<int>(-result), action, join_path(path_, name));
  return result;
}

std::string File::proc_path() const { return "/proc/self/fd/" + std::to_string(fd()); }

FileStat File::stat_on_disk() const {
  struct statx raw{};
  checked(OsCall::kStat, "stat",
          [&] { return ::statx(fd(), "", AT_EMPTY_PATH, FileStat::kStatxFields, &raw); });
  return FileStat::from(raw);
}

FileStat File::stat() const {
  FileStat stat = stat_on_disk();
  if (may_be_backdated(stat.mtime)) stat.mtime = true_mtime(proc_path(), stat.mtime);
  return stat;
}

bool File::is_backdated() const { return may_be_backdated(stat_on_disk().mtime); }

bool File::is_same_file(const File& other) const {
  struct stat ours{};
  struct stat theirs{};
  checked(OsCall::kStat, "stat", [&] { return ::fstat(fd(), &ours); });
  other.checked(OsCall::kStat, "stat", [&] { return ::fstat(other.fd(), &theirs); });
  return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

struct statvfs File::filesystem_usage() const {
  struct statvfs usage{};
  checked(OsCall::kStat, "measure the filesystem of", [&] { return ::fstatvfs(fd(), &usage); });
  return usage;
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const long count = checked(OsCall::kRead, "read", [&] {
      return ::pread(fd(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

std::size_t File::read_once(std::span<char> buffer) const {
  return static_cast<std::size_t>(
      checked(OsCall::kRead, "read", [&] { return ::pread(fd(), buffer.data(), buffer.size(), 0); }));
}

std::string File::read_part(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_at(offset, bytes));
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = static_cast<std::size_t>(checked(OsCall::kWrite, "write", [&] {
      return ::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    }));
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::copy_from(const File& source, std::uint64_t offset) const {
  std::string piece(std::size_t{64} << 10U, '\0');
  for (std::uint64_t done = 0;; done += piece.size()) {
    const std::size_t size = source.read_at(offset + done, piece);
    write_at(done, std::string_view(piece).substr(0, size));
    if (size < piece.size()) return;
  }
}

bool File::clone_from(const File& source) const {
  // Filesystems refuse with many codes. A full or broken disk fails the copy that comes instead.
  return os_->call(OsCall::kWrite, fd(), [&] { return ::ioctl(fd(), FICLONE, source.fd()); }) == 0;
}

bool File::on_local_filesystem() const {
  constexpr auto kShared = std::to_array<std::uint32_t>({
      NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, V9FS_MAGIC, CODA_SUPER_MAGIC, AFS_SUPER_MAGIC, AFS_FS_MAGIC,
      OCFS2_SUPER_MAGIC,
      0x65735546,  // FUSE
      0xff534d42,  // CIFS
      0xfe534d42,  // SMB2
      0x00c36400,  // Ceph
      0x01161970,  // GFS2
      0x0bd00bd0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x786f4256,  // VirtualBox's shared folders
      0x7c7c6673,  // Parallels' shared folders
  });
  struct statfs filesystem{};
  return ::fstatfs(fd(), &filesystem) == 0 &&
         std::ranges::find(kShared, static_cast<std::uint32_t>(filesystem.f_type)) == kShared.end();
}

void File::truncate(std::uint64_t size) const {
  checked(OsCall::kTruncate, "truncate", [&] { return ::ftruncate(fd(), static_cast<off_t>(size)); });
}

void File::sync() const {
  checked(OsCall::kSync, "sync", [&] { return ::fsync(fd()); });
}

void File::start_sync() const { ::sync_file_range(fd(), 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync_filesystem() const {
  checked(OsCall::kSyncFilesystem, "sync the filesystem of", [&] { return ::syncfs(fd()); });
}

void File::apply(const AttributeChange& change) const {
  if (change.uid || change.gid) {
    checked(OsCall::kSetAttributes, "set the owner of", [&] {
      return ::fchownat(fd(), "", change.uid.value_or(-1), change.gid.value_or(-1), AT_EMPTY_PATH);
    });
  }
  if (change.acl) set_acl(*change.acl);
  if (change.default_acl) set_acl(*change.default_acl, AclKind::kDefault);
  if (const auto mode = change.mode) {
    checked(OsCall::kSetAttributes, "set the mode of", [&] {
      const int result = ::fchmod(fd(), *mode);
      return result != 0 && errno == EBADF ? ::chmod(proc_path().c_str(), *mode) : result;
    });
  }
  if (change.atime || change.mtime) {
    const auto or_omit = [](std::optional<WallTime> time) {
      return time ? to_timespec(*time) : timespec{0, UTIME_OMIT};
    };
    const auto mtime = change.mtime && change.backdates ? backdate(proc_path(), *change.mtime) : change.mtime;
    const std::array times = {or_omit(change.atime), or_omit(mtime)};
    checked(OsCall::kSetAttributes, "set the times of", [&] {
      const int result = ::futimens(fd(), times.data());
      return result != 0 && errno == EBADF ? ::utimensat(AT_FDCWD, proc_path().c_str(), times.data(), 0)
                                           : result;
    });
  }
}

Acl File::acl(AclKind kind) const {
  const char* const name = attribute_name(kind);
  std::string raw;
  const auto fetch = [&] {
    ssize_t size = ::fgetxattr(fd(), name, raw.data(), raw.size());
    if (size < 0 && errno == EBADF) size = ::getxattr(proc_path().c_str(), name, raw.data(), raw.size());
    return size < 0 && (errno == ENODATA || errno == EOPNOTSUPP) ? 0 : size;
  };
  raw.resize(static_cast<std::size_t>(checked(OsCall::kStat, "read the ACL of", fetch)));
  if (!raw.empty()) raw.resize(static_cast<std::size_t>(checked(OsCall::kStat, "read the ACL of", fetch)));
  return Acl::from_attribute(raw);
}

void File::set_acl(const Acl& acl, AclKind kind) const {
  const char* const name = attribute_name(kind);
  const std::string raw = acl.attribute();
  checked(OsCall::kSetAttributes, "set the ACL of", [&] {
    int result =
        acl.empty() ? ::fremovexattr(fd(), name) : ::fsetxattr(fd(), name, raw.data(), raw.size(), 0);
    if (result != 0 && errno == EBADF) {
      const std::string link = proc_path();
      result = acl.empty() ? ::removexattr(link.c_str(), name)
                           : ::setxattr(link.c_str(), name, raw.data(), raw.size(), 0);
    }
    return result != 0 && acl.empty() && (errno == ENODATA || errno == EOPNOTSUPP) ? 0 : result;
  });
}

}  // namespace storhfs
