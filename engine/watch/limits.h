#pragma once

#include "engine/util/time.h"

namespace storhfs::watch_limits {

/// How far a file server's clock may be from ours.
inline constexpr Duration kServerClockError = std::chrono::minutes(5);

/// Long enough for the events of one save to gather, and too short for a reader to notice.
inline constexpr Duration kPauseAfterOwnWrite = std::chrono::milliseconds(2);

}  // namespace storhfs::watch_limits
