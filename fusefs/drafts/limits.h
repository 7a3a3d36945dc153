#pragma once

#include <cstddef>
#include <cstdint>

// The sizes and times by which drafts are kept and checked.

namespace storhfs::draft_limits {

/// One draft gets at most this part of the budget, so that a few large ones cannot push all small ones to
/// disk.
inline constexpr std::uint64_t kLargestShare = 16;
/// So that a draft on disk never is in memory as a whole.
inline constexpr std::uint64_t kCopiedAtOnce = std::uint64_t{1} << 20U;
/// Each early check reads all bytes. Beyond this total, the checks are kept in proportion to the size.
inline constexpr std::uint64_t kCheckedFreely = std::uint64_t{1} << 20U;

}  // namespace storhfs::draft_limits
