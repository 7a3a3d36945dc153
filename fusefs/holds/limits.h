#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which a mount remembers who has opened what.

namespace storhfs::hold_limits {

/// Of all held versions. `grep -r` opens every record, and must not fill the memory.
inline constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20U;
/// Of one process or session, so that it cannot push out all others.
inline constexpr std::uint64_t kMostBytesOfOne = std::uint64_t{8} << 20U;
/// A dropped version leaves a stamp. This bounds their memory.
inline constexpr std::size_t kMostStamps = 250'000;
/// Of one record. A shell may look at it any number of times.
inline constexpr std::size_t kMostSessionVersions = 8;
/// A larger version is held as an open file, which may have gone stale.
inline constexpr std::uint64_t kLargestCompared = std::uint64_t{256} << 10U;
/// Looking for processes that have ended reads /proc for each.
inline constexpr Duration kBetweenSweeps = std::chrono::seconds(1);
/// For so long a thread's id is taken for the same process, which spares a scan a look at /proc for each
/// open.
inline constexpr Duration kThreadTrusted = std::chrono::milliseconds(100);

/// Of the records that one program has saved in logs and queues. After these, only its directories are noted.
inline constexpr std::size_t kMostMadeRecords = 50'000;

/// For the daemon before. One that was unmounted lazily may go on for hours.
inline constexpr Duration kHandoverPatience = std::chrono::seconds(2);
/// Of one user's files. A shell that lives for months may have used any number of mounts.
inline constexpr std::size_t kMostHandovers = 100;
inline constexpr std::uint64_t kMostHandoverBytes = std::uint64_t{256} << 20U;

/// A shell's loop and the commands that someone types over a day send the same requests. Only the pauses tell
/// them apart. A pause only ever ends an operation, so it never makes an undo take back more.
inline constexpr Duration kOperationPause = std::chrono::seconds(30);
/// Of the saves that are watched for a revert. A revert follows soon, so the latest are enough.
inline constexpr std::uint64_t kMostWatchedBytes = std::uint64_t{8} << 20U;
/// Each read of `errors` looks at every save, so even the smallest ones count for something.
inline constexpr std::uint64_t kLeastWatchedBytes = 2048;

}  // namespace storhfs::hold_limits
