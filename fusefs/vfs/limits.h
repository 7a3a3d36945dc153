#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which the daemon answers the kernel.

namespace storhfs::vfs_limits {

/// What any handle is charged, besides its footprint.
inline constexpr std::uint64_t kHandleBytes = 1024;
/// After this many forgotten nodes, giving memory back is worth its time.
inline constexpr std::uint64_t kWorthTrimming = 20'000;
/// The kernel forgets nodes in bursts, and the trim is to come after the burst.
inline constexpr Duration kTrimDelay = std::chrono::seconds(1);
/// A larger record is not pushed into the cache, since its reader may want only its start.
inline constexpr std::uint64_t kLargestOffered = std::uint64_t{64} << 10U;
/// A full cache of contents keeps one in so many, so that a repeated scan which does not fit still has hits.
inline constexpr std::size_t kOffersForOneKept = 16;
/// Each may wait for the kernel's lock on one directory.
inline constexpr std::size_t kMostInvalidators = 32;

/// Fewer reads in order may be a look at a few records.
inline constexpr std::size_t kReadsThatMakeAScan = 12;
/// This bounds what is read for nothing when a scan stops.
inline constexpr std::size_t kRecordsAhead = 512;
/// So that the threads need not wake for each record.
inline constexpr std::size_t kRecordsAtOnce = 16;

/// A prefetch is due once the reader has looked up one in so many of the records that it would bring.
inline constexpr std::size_t kNodesForALookup = 128;
/// Fewer lookups take less time than starting a thread.
inline constexpr std::size_t kLeastBeforePrefetch = 32;
/// Each node takes over a kilobyte of the kernel's memory.
inline constexpr std::size_t kMostPrefetched = std::size_t{1} << 20U;
/// A prefetch that gets no reply for so long may be waiting for a lock that its reader holds.
inline constexpr Duration kLongestStall = std::chrono::milliseconds(200);

/// How soon a waiting request learns of a signal, or of a file lock that has become free.
inline constexpr Duration kBetweenLooks = std::chrono::milliseconds(20);
/// A long line takes the lock again as soon as it has released it. The pauses let the application in.
inline constexpr Duration kLongestRun = std::chrono::milliseconds(20);
inline constexpr Duration kPauseAfterRun = std::chrono::milliseconds(1);

/// `tail -f` may hold `errors` open for months. Beyond this size, its file starts again.
inline constexpr std::size_t kLongestFollowedLog = std::size_t{16} << 20U;

}  // namespace storhfs::vfs_limits
