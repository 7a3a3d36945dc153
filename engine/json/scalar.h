#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace storhfs {

/// A JSON value that is no object or array, typed as PHP types it: 1 and 1.0 differ.
using Scalar = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string>;

/// Empty unless it is an integer or a float.
inline std::optional<double> number_in(const Scalar& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

}  // namespace storhfs
