#pragma once

#include <cstddef>
#include <cstdint>

namespace storhfs::cache_limits {

/// S3-FIFO counts an entry's uses up to this, so that one which was hot long ago soon leaves.
inline constexpr std::uint8_t kMostUses = 3;
/// New entries get one part in this many, so that a scan displaces no more than that.
inline constexpr std::size_t kProbationShare = 10;

}  // namespace storhfs::cache_limits
