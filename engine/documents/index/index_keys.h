#pragma once

#include <string>

#include <optional>
#include <string_view>
#include "engine/json/scalar.h"

namespace storhfs {

// The keys by which storh names values in its indexes.

std::string value_key(const Scalar& value);
std::string range_key(const Scalar& value);
std::string compound_key(const std::string& left_value_key, const std::string& right_value_key);

/// Empty unless the value key spells the value out, as it does for most strings and integers.
std::optional<Scalar> value_of_key(std::string_view key);

}  // namespace storhfs
