#pragma once

#include <sys/statvfs.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/os/file_stat.h"
#include "engine/os/os.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

/// An open descriptor whose every call goes through the OS seam and throws Error on failure.
class File {
 public:
  File(Os& os, UniqueFd fd, std::string path) : os_(&os), fd_(std::move(fd)), path_(std::move(path)) {}

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Os& os() const { return *os_; }
  /// A name for the descriptor itself, for the calls that accept only paths.
  [[nodiscard]] std::string proc_path() const;

  [[nodiscard]] FileStat stat() const;
  /// See backdating.h. stat() gives the true mtime.
  [[nodiscard]] bool is_backdated() const;
  /// By device too: every btrfs subvolume has the same inode number.
  [[nodiscard]] bool is_same_file(const File& other) const;
  [[nodiscard]] struct statvfs filesystem_usage() const;

  /// Fills `buffer` unless the file ends first. Returns the count.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// One read from the start. On a local filesystem, a regular file has ended if it does not fill `buffer`.
  [[nodiscard]] std::size_t read_once(std::span<char> buffer) const;
  /// Fewer than `size` bytes if the file ends first.
  [[nodiscard]] std::string read_part(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::string read_start(std::uint64_t size) const { return read_part(0, size); }
  void write_at(std::uint64_t offset, std::string_view bytes) const;

  /// Writes, from the start, what `source` has from `offset` on.
  void copy_from(const File& source, std::uint64_t offset) const;
  /// Shares all of `source`'s blocks until one of the two is written. False where the filesystem cannot.
  [[nodiscard]] bool clone_from(const File& source) const;
  void truncate(std::uint64_t size) const;
  void sync() const;
  /// Starts writing the data out, so that several files' syncs overlap.
  void start_sync() const;
  /// Syncs everything on the filesystem. Only a local one is sure to do it.
  void sync_filesystem() const;
  /// False where other machines or a daemon keep the files, behind the kernel's back.
  [[nodiscard]] bool on_local_filesystem() const;

  // These also work on an O_PATH descriptor.
  void apply(const AttributeChange& change) const;
  /// Empty if the mode says it all.
  [[nodiscard]] Acl acl(AclKind kind = AclKind::kAccess) const;
  void set_acl(const Acl& acl, AclKind kind = AclKind::kAccess) const;

 protected:
  void forget_path() { path_.clear(); }
  long checked(OsCall what, std::string_view action, FunctionRef<long()> syscall,
               std::string_view name = {}) const;

 private:
  [[nodiscard]] FileStat stat_on_disk() const;

  Os* os_;
  UniqueFd fd_;
  std::string path_;
};

}  // namespace storhfs
