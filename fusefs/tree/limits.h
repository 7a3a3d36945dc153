#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which the directories of the mount, their views and their past are shown.

namespace storhfs::tree_limits {

/// A lookup that was sent back comes again well within this time.
inline constexpr Duration kPrivateTime = std::chrono::seconds(5);
/// Whose sizes are cached. Each makes every change of a record a little dearer.
inline constexpr std::size_t kMostPresentations = 8;
/// A scan of up to this many records is cached even if it does not fit.
inline constexpr std::size_t kCheapToCache = 250'000;
/// So many lookups between two replies to a listing are no chance. Linux 6.1 asks for 20 entries at a time.
inline constexpr std::uint64_t kLookupsThatShowDemand = 8;
/// After so many nodes a listing tries names alone again, in case the lookups were someone else's.
inline constexpr std::size_t kNodesOnDemand = 16'384;
/// find, du and grep read 100,000 names before they look at the first.
inline constexpr std::size_t kNodesForAWalker = 131'072;
/// Attributes that are read again more often than this would cost more than the polling.
inline constexpr Duration kLeastPolledTtl = std::chrono::seconds(10);
/// A tool looks again at the few files that it has just saved.
inline constexpr std::size_t kMostRecent = 256;
/// A view remembers so many of the processes that have listed it, and a mount so many views that were listed.
inline constexpr std::size_t kMostVisits = 256;
/// Of the views whose attributes the kernel keeps. A change to their collection must drop each.
inline constexpr std::size_t kMostBorrowers = 256;
/// The kernel keeps a name for so long in a view that time changes, if the record stays in it until then.
inline constexpr Duration kTimedViewTtl = std::chrono::seconds(30);
/// A record that a limit has dropped still counts for so long after the answer that had it.
inline constexpr Duration kJustListed = std::chrono::seconds(5);
/// For so long, a view shows a record that it does not select to whoever has saved it there, or tried to.
inline constexpr Duration kJustSaved = std::chrono::seconds(2);
/// A tool that removes a file to make it anew does so at once.
inline constexpr Duration kHiddenTime = std::chrono::seconds(1);
/// A larger scratch file is not parsed to see whether it is a description.
inline constexpr std::uint64_t kLargestDescription = std::uint64_t{1} << 20U;

/// A temporary file is gone by then. One that stays, and has a name like a record's, is warned of.
inline constexpr Duration kLingerTime = std::chrono::seconds(3);
/// For what nothing watches: scratch files, the names of snapshots, and the history.
inline constexpr Duration kUnwatchedTtl = std::chrono::seconds(1);

/// Names in the path of a view. A tool that walks every directory must come to an end.
inline constexpr std::size_t kDeepestView = 128;
/// Callers who have asked for the size of an export, and may be about to open it.
inline constexpr std::size_t kMostAskedSizes = 1024;

}  // namespace storhfs::tree_limits
