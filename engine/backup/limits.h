#pragma once

#include <cstdint>

namespace storhfs::backup_limits {

/// No record may be larger, whatever max_record_size says.
inline constexpr std::uint64_t kLargestCopy = std::uint64_t{1} << 30U;

}  // namespace storhfs::backup_limits
