#pragma once

#include <cstdint>

namespace storhfs::backup_limits {

/// No record may be larger, whatever max_record_size says.
inline constexpr std::uint64_t kLargestCopy = std::uint64_t{1} << 30U;

/// A queue's file is hashed in pieces of this size, since it may be of any size.
inline constexpr std::uint64_t kHashedPiece = std::uint64_t{1} << 20U;

/// A thread checks this many documents in a row, with a descriptor of its own. Sharing either costs time.
inline constexpr std::size_t kRecordsAtOnce = 512;

}  // namespace storhfs::backup_limits
