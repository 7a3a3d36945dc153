#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "engine/util/time.h"

namespace storhfs {

// The one reading of times and durations, for paths, flags and mount options.

/// A time, or a time ago.
struct Moment {
  std::chrono::milliseconds value;
  bool is_ago = false;

  /// From the epoch.
  [[nodiscard]] std::chrono::milliseconds time(WallTime now) const {
    return is_ago ? std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch()) - value : value;
  }
  [[nodiscard]] bool is_reached_by(std::chrono::milliseconds other, WallTime now) const {
    return other >= time(now);
  }
};

/// Numbers with units, such as `90min`, `1.5d`, `1h30m` or `2 hours`. Empty for anything else.
std::optional<std::chrono::microseconds> duration_in(std::string_view text);

/// A duration, with or without "ago", or a time as date, stat, git or storhfs prints it. Empty for anything
/// else, and for a zone's name other than UTC or this machine's, since such names are ambiguous.
std::optional<Moment> moment_in(std::string_view text);

}  // namespace storhfs
