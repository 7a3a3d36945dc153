#pragma once

#include <cstddef>

namespace storhfs::query_limits {

/// An export is made in pieces of this many records,
inline constexpr std::size_t kRecordsInExportPiece = 4096;
/// or of this many bytes, so that its memory does not grow with the collection.
inline constexpr std::size_t kBytesInExportPiece = std::size_t{1} << 20U;

/// A kept answer is brought up to date over this many changes. After more it is worked out again.
inline constexpr std::size_t kMostChangesKept = 4096;
/// Each change of a record looks at all cached fields of its collection.
inline constexpr std::size_t kMostColumns = 32;
/// For one collection. Each may have all its ids.
inline constexpr std::size_t kMostAnswers = 8;

/// A scan reads this many records at once,
inline constexpr std::size_t kRecordsInScanBatch = 8192;
/// or this many bytes. That bounds its memory, and how long an interruption waits.
inline constexpr std::size_t kBytesInScanBatch = std::size_t{16} << 20U;

/// Threads that take turns record by record spend their time on the counters that they share.
inline constexpr std::size_t kRecordsInRun = 64;

/// So many more candidates are gathered before a sort, or a small limit would sort after every few.
inline constexpr std::size_t kSortSlack = 64;
/// Reading so few records is quicker than reading another index.
inline constexpr std::size_t kFewCandidates = 256;
/// The fields that a view lists come from this many of the newest records, so that listing it stays quick.
inline constexpr std::size_t kRecordsSampled = 16;

}  // namespace storhfs::query_limits
