#pragma once

#include <string>
#include <string_view>

#include "engine/json/scalar.h"

namespace storhfs {

/// A JSON string spelt as storh spells it. `text` is valid UTF-8.
std::string quote_json(std::string_view text);

/// As PHP's json_encode spells it for storh.
std::string encode_json(const Scalar& value);
/// The same, but no number loses a digit.
std::string exact_json(const Scalar& value);

/// A number as PHP prints it, with `exponent_mark` for "e": with 17 digits, or the fewest that read back.
std::string php_float(double number, bool all_digits, char exponent_mark);

}  // namespace storhfs
