#pragma once

#include "engine/os/content.h"

#include <optional>

namespace storhfs {

/// Tells versions apart once their bytes are gone, in whichever presentation.
std::uint64_t stamp_of(const FileStat& stat);

/// Tells one stored state of a record from every other. A chmod or a snapshot makes no new version.
struct Version {
  FileStat stat;
  /// Of the first bytes. Stat alone can be fooled: inode numbers are used again, and clocks are coarse.
  std::uint64_t digest = 0;

  static Version of(const FileStat& stat, std::string_view bytes);
  /// Empty for null, which stands for no record.
  static std::optional<Version> of(const ContentPtr& content);

  friend bool operator==(const Version& left, const Version& right) {
    return left.stat.same_bytes(right.stat) && left.digest == right.digest;
  }
};

}  // namespace storhfs
