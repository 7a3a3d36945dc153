#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

namespace storhfs {

/// A JSON value that is no object or array, typed as PHP types it: 1 and 1.0 differ.
using Scalar = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string>;

}  // namespace storhfs
