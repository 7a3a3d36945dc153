#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

namespace storhfs::os_limits {

/// A file up to this size is read into memory when it is opened. A larger one stays on disk.
inline constexpr std::uint64_t kLargestCopied = std::uint64_t{256} << 10U;
/// How often a file is read again that keeps changing or being replaced. storh never changes one in place.
inline constexpr int kCopyAttempts = 100;

/// Lines are read in pieces of this size, once a first small read has not reached the end.
inline constexpr std::size_t kLinesBuffer = std::size_t{128} << 10U;
/// A line must fit in memory, and a file without line breaks may be of any size. The refusal names this size.
inline constexpr std::size_t kLongestLine = std::size_t{2} << 30U;

/// A wait for a lock that lasts longer is worth telling of.
inline constexpr std::chrono::seconds kLongLockWait{5};

/// How often a thread that blocks on a lock looks at its deadline, and whether it is interrupted.
inline constexpr Duration kLockWakeInterval = std::chrono::milliseconds(20);

/// How often a call by name is tried that fails with ESTALE. The pauses between them double, from 100 µs.
inline constexpr int kTriesWhileStale = 8;
/// For one job, so that a large machine keeps cores for the application.
inline constexpr int kMostThreads = 8;

/// Asking whether the caller is interrupted may cost more than an item does.
inline constexpr std::size_t kItemsBetweenReports = 256;

/// Each costs a read in /proc.
inline constexpr std::size_t kMostAncestors = 32;

}  // namespace storhfs::os_limits
