#pragma once

#include "engine/os/directory.h"

namespace storhfs {

/// A snapshot's hard link shares its file with the store, and so follows a write in place. No file is linked
/// with an mtime after this time, so a later one gives such a write away.
class FrozenTime {
 public:
  /// Empty for a snapshot that has none.
  static std::optional<FrozenTime> of(const Directory& snapshot);
  /// Once every file is linked. `earlier` is that of a snapshot whose links it has taken over.
  static void keep_in(const Directory& snapshot, const std::optional<FrozenTime>& earlier);

  /// Throws EIO if the file with this stat has been written since.
  void require_unaltered(const FileStat& stat, const std::string& path) const;

 private:
  explicit FrozenTime(WallTime time) : time_(time) {}

  WallTime time_;
};

}  // namespace storhfs
