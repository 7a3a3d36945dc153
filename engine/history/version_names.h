#pragma once

#include <fmt/chrono.h>

#include <string>

#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"

namespace storhfs {

inline constexpr std::string_view kVersionsName = ".versions";
inline constexpr std::string_view kDeletedName = ".deleted";

/// The last moment at which the version was current that a change at `time` replaced.
inline WallTime moment_before(WallTime time) { return time - std::chrono::microseconds(1); }

/// Names sort as their times do.
inline std::string version_name(WallTime time) {
  const timespec parts = to_timespec(time);
  return fmt::format("{:%Y%m%dT%H%M%S}.{:06}Z{}", fmt::gmtime(parts.tv_sec), parts.tv_nsec / 1000,
                     RecordId::kSuffix);
}

}  // namespace storhfs
