#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/json/scalar.h"

namespace storhfs {

// The one comparison of numbers. It is exact, however many digits they have.

/// Whether 35 and 35.0 are one number. storh tells them apart, and tools such as jq do not.
enum class Numbers : std::uint8_t { kByType, kByValue };

/// For a JSON number that is no 64-bit integer. `nearest` is the float that it is read as.
Scalar number_spelt(std::string_view spelling, double nearest);
/// False only if no number in this JSON is a LongNumber. It is far quicker than parsing.
bool may_have_long_number(std::string_view json);

[[nodiscard]] bool is_number(const Scalar& value);
/// Whether it is a number that is spelt without a fraction or an exponent.
[[nodiscard]] bool is_spelt_as_integer(const Scalar& value);
/// What PHP reads, unless that is no float.
std::optional<double> float_in(const Scalar& value);
/// The nearest float, for any number.
std::optional<double> number_in(const Scalar& value);
/// Empty unless it equals a 64-bit integer.
std::optional<std::int64_t> integer_in(const Scalar& value);

// These take only numbers.
std::weak_ordering compare_numbers(const Scalar& left, const Scalar& right);
/// Equal just for numbers of equal value.
std::string canonical_number(const Scalar& number);
/// `divisor` is finite, and not 0.
bool is_multiple(const Scalar& number, const Scalar& divisor);

bool same_scalar(const Scalar& left, const Scalar& right, Numbers numbers);

}  // namespace storhfs
