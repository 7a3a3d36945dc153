#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "engine/os/acl.h"
#include "engine/util/time.h"

namespace storhfs {

/// What stat says of a file, in few bytes: the daemon keeps one for every node and cache entry.
struct FileStat {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  WallTime atime;
  WallTime mtime;
  WallTime ctime;
  /// When the file was made; 1970 if that is not known.
  WallTime birth;
  std::uint32_t blocks = 0;
  uid_t uid = 0;
  gid_t gid = 0;
  std::uint16_t mode = 0;
  std::uint16_t links = 1;

  static constexpr unsigned kStatxFields = STATX_BASIC_STATS | STATX_BTIME;
  static FileStat from(const struct statx& raw);

  [[nodiscard]] bool is_directory() const { return S_ISDIR(mode); }
  [[nodiscard]] bool is_regular() const { return S_ISREG(mode); }
  [[nodiscard]] mode_t permissions() const { return mode & ALLPERMS; }

  /// Whether the file holds the same bytes, as far as stat can tell. Replacing a file changes the ctime of
  /// the old one, so that does not count.
  [[nodiscard]] bool same_bytes(const FileStat& other) const {
    return inode == other.inode && size == other.size && mtime == other.mtime;
  }
  /// Taking or dropping a snapshot moves the ctime of every record, and changes nothing else.
  [[nodiscard]] bool same_but_for_ctime(const FileStat& other) const {
    return same_bytes(other) && mode == other.mode && uid == other.uid && gid == other.gid;
  }
  [[nodiscard]] bool same_version(const FileStat& other) const {
    return same_but_for_ctime(other) && ctime == other.ctime;
  }

  /// A ctime that a snapshot does not move. Backup tools read every file whose ctime has moved. A replaced
  /// record has a new file, so this still moves if the size and the mtime stay the same.
  [[nodiscard]] WallTime steady_ctime() const { return is_regular() && birth != WallTime() ? birth : ctime; }

  /// The same for the mount to show. An edit in place moves it too, since borg does not look at the mtime.
  [[nodiscard]] WallTime shown_ctime() const {
    return is_regular() && birth != WallTime() ? std::max(birth, mtime) : ctime;
  }

  /// How coarse the filesystem's clock may be, to judge by the ctime.
  [[nodiscard]] Duration clock_step() const {
    using namespace std::chrono_literals;
    return ctime.time_since_epoch() % 1s == 0s ? 2000ms : 20ms;
  }
  /// Whether the next version could still get the very same stat.
  [[nodiscard]] bool is_young(WallTime now) const { return std::chrono::abs(now - ctime) < clock_step(); }

  /// For content that has no file of its own.
  void set_size(std::uint64_t bytes);
};

/// What a chmod, chown, utimens or setfacl asks for.
struct AttributeChange {
  std::optional<mode_t> mode;
  std::optional<uid_t> uid;
  std::optional<gid_t> gid;
  std::optional<WallTime> atime;
  std::optional<WallTime> mtime;
  /// Comes with the mode that it stands for, or with a later one.
  std::optional<Acl> acl;
  std::optional<Acl> default_acl;
  /// Whether `mtime` is to be only the true one. See backdating.h.
  bool backdates = false;

  [[nodiscard]] bool changes_rights() const { return mode || uid || gid || acl || default_acl; }
  [[nodiscard]] bool empty() const { return !changes_rights() && !atime && !mtime; }
  [[nodiscard]] AttributeChange without_times() const { return {mode, uid, gid, {}, {}, acl, default_acl}; }
  /// Takes over what `later` sets.
  void add(const AttributeChange& later);
  /// Without what a file with `stat` has already, and without setuid, setgid and sticky bits for a regular
  /// one.
  [[nodiscard]] AttributeChange changing(const FileStat& stat) const;
  [[nodiscard]] FileStat applied_to(FileStat stat) const;
};

WallTime to_wall_time(const timespec& time);
timespec to_timespec(WallTime time);

}  // namespace storhfs
