#include "engine/os/file_stat.h"

#include <algorithm>
#include <limits>

namespace storhfs {
namespace {

template <typename Narrow>
Narrow saturate(std::uint64_t value) {
  return static_cast<Narrow>(std::min<std::uint64_t>(value, std::numeric_limits<Narrow>::max()));
}

}  // namespace

FileStat FileStat::from(const struct statx& raw) {
  const auto time = [](const statx_timestamp& stamp) { return to_wall_time({stamp.tv_sec, stamp.tv_nsec}); };
  return {.inode = raw.stx_ino,
          .size = raw.stx_size,
          .atime = time(raw.stx_atime),
          .mtime = time(raw.stx_mtime),
          .ctime = time(raw.stx_ctime),
          .birth = (raw.stx_mask & STATX_BTIME) != 0 ? time(raw.stx_btime) : WallTime(),
          .blocks = saturate<std::uint32_t>(raw.stx_blocks),
          .uid = raw.stx_uid,
          .gid = raw.stx_gid,
          .mode = raw.stx_mode,
          .links = saturate<std::uint16_t>(raw.stx_nlink)};
}

void FileStat::set_size(std::uint64_t bytes) {
  size = bytes;
  blocks = saturate<std::uint32_t>((bytes + S_BLKSIZE - 1) / S_BLKSIZE);
}

WallTime to_wall_time(const timespec& time) {
  constexpr std::int64_t kMostSeconds = 9'200'000'000;  // Nanoseconds fill 64 bits in the year 2262.
  const auto seconds = std::clamp<std::int64_t>(time.tv_sec, -kMostSeconds, kMostSeconds);
  return WallTime(std::chrono::seconds(seconds) + Duration(time.tv_nsec));
}

timespec to_timespec(WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = seconds.time_since_epoch().count(), .tv_nsec = (time - seconds).count()};
}

void AttributeChange::add(const AttributeChange& later) {
  if (later.mode) mode = later.mode;
  if (later.uid) uid = later.uid;
  if (later.gid) gid = later.gid;
  if (later.atime) atime = later.atime;
  if (later.mtime) mtime = later.mtime;
  if (later.acl) acl = later.acl;
  if (later.default_acl) default_acl = later.default_acl;
}

FileStat AttributeChange::applied_to(FileStat stat) const {
  if (mode) stat.mode = static_cast<std::uint16_t>((stat.mode & S_IFMT) | (*mode & ALLPERMS));
  stat.uid = uid.value_or(stat.uid);
  stat.gid = gid.value_or(stat.gid);
  stat.atime = atime.value_or(stat.atime);
  stat.mtime = mtime.value_or(stat.mtime);
  return stat;
}

AttributeChange AttributeChange::changing(const FileStat& stat) const {
  AttributeChange left = *this;
  if (left.mode) *left.mode &= stat.is_regular() ? ACCESSPERMS : ALLPERMS;
  if (left.mode == stat.permissions() && !acl) left.mode.reset();
  if (left.uid == stat.uid) left.uid.reset();
  if (left.gid == stat.gid) left.gid.reset();
  if (left.atime == stat.atime) left.atime.reset();
  if (left.mtime == stat.mtime) left.mtime.reset();
  return left;
}

}  // namespace storhfs
