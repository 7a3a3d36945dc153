#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which saves go.

namespace storhfs::save_limits {

/// Long enough to gather a batch, and short enough for a save to be stored within a second.
inline constexpr Duration kBatchDelay = std::chrono::milliseconds(150);
/// Of a refused edit. The oldest and the newest say most of what was left alone.
inline constexpr std::ptrdiff_t kMostBases = 8;
/// More than two are needed only beside a writer who takes no lock.
inline constexpr int kMostAttempts = 16;
/// A script in a loop must not fill the disk with them. The oldest go.
inline constexpr std::size_t kMostRefusals = 500;
inline constexpr std::uint64_t kMostRefusedBytes = std::uint64_t{256} << 20U;

/// Long enough for a save or two of others, which are not worth the way round.
inline constexpr Duration kPatienceInKernelLock = std::chrono::milliseconds(40);
/// A caller that was sent back and has not returned by then was killed.
inline constexpr Duration kTimeToComeBack = std::chrono::seconds(10);
/// How long storh's lock is kept for that caller. The application waits meanwhile.
inline constexpr Duration kLongestKept = std::chrono::milliseconds(100);

/// A snapshot waits for the removals that fall due within this time.
inline constexpr Duration kLongestSettling = std::chrono::seconds(2);
/// A busy lock must not hold up the start of a mount for longer.
inline constexpr Duration kRecoveryPatience = std::chrono::milliseconds(500);

}  // namespace storhfs::save_limits
