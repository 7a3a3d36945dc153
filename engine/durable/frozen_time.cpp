#include "engine/durable/frozen_time.h"

namespace storhfs {
namespace {

/// An empty file, with the time as its mtime.
constexpr const char* kFrozenFile = ".storhfs-frozen";

}  // namespace

std::optional<FrozenTime> FrozenTime::of(const Directory& snapshot) {
  const auto stat =
      unless_it_fails_with({EACCES}, [&] { return snapshot.stat_of_checked_path(kFrozenFile); });
  return stat ? std::optional(FrozenTime(stat->mtime)) : std::nullopt;
}

void FrozenTime::keep_in(const Directory& snapshot, const std::optional<FrozenTime>& earlier) {
  const File note = snapshot.create_file(kFrozenFile);
  // The filesystem's clock may be ahead of ours, and either may have been set back.
  note.apply({.mtime = std::max(
                  {note.stat().mtime, snapshot.os().wall_time(), earlier ? earlier->time_ : WallTime()})});
}

void FrozenTime::require_unaltered(const FileStat& stat, const std::string& path) const {
  // A file that was dated ahead is a copy, whose ctime stays behind its mtime.
  if (stat.mtime > time_ && stat.mtime <= stat.ctime)
    throw Error(EIO, path + " was changed in place in the store, so the snapshot has lost its version");
}

}  // namespace storhfs
