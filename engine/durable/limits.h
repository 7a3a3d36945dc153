#pragma once

#include <cstddef>

#include "engine/util/time.h"

namespace storhfs::durable_limits {

/// Each takes a descriptor. Past this many, a writer closes its files itself.
inline constexpr std::size_t kMostFilesToClose = 64;

/// A commit keeps no more new files open than this, and no more replaced ones, to spare descriptors.
inline constexpr std::size_t kMostOpenFiles = 64;
/// From this many files on, two syncs of the filesystem take the place of one for each.
inline constexpr std::size_t kBulkFiles = 16;

/// Syncs that run side by side share a commit of the filesystem. This many cover a save with its index files.
inline constexpr std::size_t kMostSyncers = 8;

/// For the lock under which a writer removes its journal. That is not worth holding up an unmount.
inline constexpr Duration kPatienceAtExit = std::chrono::milliseconds(200);

}  // namespace storhfs::durable_limits
