#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which bulk writes go.

namespace storhfs::bulk_limits {

/// For how long a batch is meant to hold storh's lock. The application is to wait under 100 ms, and the next
/// batch may be slower than the last.
inline constexpr Duration kFairHold = std::chrono::milliseconds(50);
/// flock keeps no line, so a waiting application gets the lock only if it wakes before we take it again.
inline constexpr Duration kTurnOfOthers = std::chrono::milliseconds(5);
/// The application mostly holds the lock for a moment. Waiting that out costs less than starting again.
inline constexpr Duration kPatience = std::chrono::milliseconds(40);

/// A batch is measured in records. A large one counts once more for each this many bytes.
inline constexpr std::size_t kBytesPerRecord = std::size_t{8} << 10U;
/// The first batch, and the smallest. A commit's syncs take as long as this many records do.
inline constexpr std::size_t kSmallestBatch = 64;
/// This bounds a batch's memory to 32 MiB, and the time of one step of a command.
inline constexpr std::size_t kLargestBatch = 4096;
/// A small batch says little of what a large one costs.
inline constexpr std::size_t kFastestGrowth = 4;
/// How often a batch is prestaged for nothing before it is written under the lock. An application that keeps
/// replacing a large index file would otherwise keep it from ever being written.
inline constexpr int kMostStaleAttempts = 2;

/// A group's leader waits for the writers that it expects for as long as the last commit took, up to this.
inline constexpr Duration kLongestGathering = std::chrono::milliseconds(2);
/// A larger record would hold up the small ones of its group.
inline constexpr std::size_t kLargestShared = std::size_t{256} << 10U;

/// Of a row that is no object, this much is enough to say what is wrong with it.
inline constexpr std::size_t kEnoughOfNoObject = 4096;

/// A restore's source goes to the daemon in pieces of this size, since each costs a request.
inline constexpr std::size_t kWorthSending = std::size_t{256} << 10U;

}  // namespace storhfs::bulk_limits
