#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

namespace storhfs::documents_limits {

/// A scan reads a smaller record with one call, and without a stat.
inline constexpr std::size_t kUsualLargestRecord = std::size_t{64} << 10U;

/// Linking the records of fewer buckets takes less than starting a thread.
inline constexpr std::size_t kBucketsWorthAThread = 16;

/// Prestaged records that are older are written again, so that a record's mtime stays near the time of its
/// change.
inline constexpr Duration kOldestPrestaged = std::chrono::seconds(2);

/// At least this many are kept. A tool sets a record's mtime soon after its save, or never.
inline constexpr std::size_t kFormerVersionsKept = 4096;

/// A bulk writer keeps the lock for minutes, and a scan is then the quicker way.
inline constexpr Duration kPatienceWithWriter = std::chrono::milliseconds(50);

/// So many entries of an id list fit in the processor's cache.
inline constexpr std::size_t kEntriesInPiece = 4096;

/// A manifest is read whole into memory, at each commit.
inline constexpr std::uint64_t kLargestManifest = std::uint64_t{16} << 20U;

/// Writing an id list of this size takes milliseconds.
inline constexpr std::uint64_t kLargeList = std::uint64_t{2} << 20U;

}  // namespace storhfs::documents_limits
