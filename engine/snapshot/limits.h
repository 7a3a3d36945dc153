#pragma once

#include <cstddef>

#include "engine/util/time.h"

namespace storhfs::snapshot_limits {

/// A ledger's last file is copied in pieces of this size, since it may be of any size.
inline constexpr std::size_t kCopyPiece = std::size_t{1} << 20U;

/// Further locks are held through mappings, since a root may have more collections than we have descriptors.
inline constexpr std::size_t kMostLockDescriptors = 64;

/// After a pass this short, another would not shorten the time under the locks.
inline constexpr Duration kShortPass = std::chrono::milliseconds(5);
/// For all locks but the first. The application may hold one and wait for ours.
inline constexpr Duration kFirstPatience = std::chrono::milliseconds(30);
/// That doubles after each this many attempts, so that a busy store gets its snapshot too,
inline constexpr unsigned kAttemptsPerDoubling = 16;
/// and this many times at most, since the application waits meanwhile.
inline constexpr unsigned kMostDoublings = 5;
/// After a longer wait for the first lock, the copy lets go and catches up first,
inline constexpr Duration kLongFirstWait = std::chrono::milliseconds(200);
/// but only this many times, since every wait may be long.
inline constexpr unsigned kMostFreshStarts = 3;
/// New collections may never stop coming. Those that the last survey did not find count as made after the
/// snapshot.
inline constexpr unsigned kMostSurveys = 3;

}  // namespace storhfs::snapshot_limits
