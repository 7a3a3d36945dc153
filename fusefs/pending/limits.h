#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which changes wait to be carried out.

namespace storhfs::pending_limits {

/// Few enough that a batch, and the one before it, reach the store within a second.
inline constexpr std::size_t kMostSaves = 4000;
inline constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20U;

/// How often the RemovalClock is moved on while a removal waits.
inline constexpr Duration kTick = std::chrono::milliseconds(50);
/// The next request in the kernel's queue arrives within this time of the last one's end.
inline constexpr Duration kHandOver = std::chrono::milliseconds(20);
/// After a longer time without a tick, the daemon was stopped or starved.
inline constexpr Duration kLongestStep = 5 * kTick;
/// Each request that is served counts for this much, so that a queue without end cannot stop the clock for
/// good.
inline constexpr Duration kPerRequest = std::chrono::microseconds(250);
/// For the exit of a process that has removed records.
inline constexpr Duration kSoonestLook = std::chrono::milliseconds(1);

/// With less to spare than these, a removal is not delayed, since it could fail when nobody can be told.
inline constexpr std::uint64_t kFewBytes = std::uint64_t{256} << 10U;
inline constexpr std::uint64_t kFewFiles = 32;
/// With this much room, what a removal needs is not worth working out.
inline constexpr std::uint64_t kPlenty = std::uint64_t{256} << 20U;

}  // namespace storhfs::pending_limits
