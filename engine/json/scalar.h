#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

namespace storhfs {

/// A number that PHP reads as a float, and so changes: an integer beyond 64 bits, or one with more digits
/// than a float holds.
struct LongNumber {
  std::string spelling;

  friend bool operator==(const LongNumber&, const LongNumber&) = default;
};

/// A JSON value that is no object or array, typed as PHP types it: 1 and 1.0 differ. A double stands for its
/// shortest spelling. To compare numbers, see number.h.
using Scalar = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, LongNumber>;

}  // namespace storhfs
