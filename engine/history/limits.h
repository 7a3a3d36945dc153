#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

namespace storhfs::history_limits {

/// A chapter is read in pieces of this size, so that a small entry costs no system call.
inline constexpr std::uint64_t kReadPiece = std::uint64_t{256} << 10U;
/// A frame's memory is taken up to this size without a look whether the file is that long.
inline constexpr std::uint32_t kHarmlessFrameSize = 1U << 20U;

/// Entries wait in memory until they have this many bytes.
inline constexpr std::size_t kWorthWriting = std::size_t{256} << 10U;

/// A chapter that is still open has no index, and is read whole.
inline constexpr std::uint64_t kLargestChapter = std::uint64_t{4} << 20U;

/// What open chapters hold is kept in memory for this many, so that a save reads only what is new.
inline constexpr std::size_t kMostKnownChapters = 64;
/// A trim looks at all chapters, and a restore starts thousands.
inline constexpr Duration kBetweenIdleTrims = std::chrono::seconds(1);
/// A shorter list leaves too little memory behind to be worth giving back.
inline constexpr std::size_t kManyChapters = 256;

/// How long a reading of the clock waits at most to be borne out, and so how late an entry can expire.
inline constexpr Duration kLongestClockDoubt = std::chrono::days(1);

/// A cursor's first page of entries is small, so that a short answer is quick.
inline constexpr std::size_t kFirstPage = 8192;
/// This bounds a cursor's memory. Each page costs a read of all indexes.
inline constexpr std::size_t kLargestPage = 131'072;

/// The history leaves the application a tenth of the disk, but need not leave more than this.
inline constexpr std::uint64_t kMostRoomLeft = std::uint64_t{1} << 30U;

}  // namespace storhfs::history_limits
