#pragma once

#include <cstddef>

namespace storhfs::json_limits {

/// An error message quotes this much of a word, and so stays one line.
inline constexpr std::size_t kLongestQuotedWord = 24;

/// Indenting can make a deeply nested text hundreds of times as large.
inline constexpr std::size_t kLargestIndented = std::size_t{64} << 20U;

}  // namespace storhfs::json_limits
