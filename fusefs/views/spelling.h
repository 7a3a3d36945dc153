#pragma once

#include "engine/query/query.h"

namespace storhfs {

// How the names in a view's path stand for fields, values and times. What does not, throws ENOENT with why.

std::string parse_field(std::string_view name);
Operator parse_operator(std::string_view name);
/// What to look for in strings.
std::string parse_text(std::string_view name);
/// What a condition compares with.
std::vector<Datum> parse_operands(std::string_view name, Operator op);
std::uint64_t parse_limit(std::string_view name);
RecordId parse_cursor(std::string_view name);
Moment parse_moment(std::string_view name);

std::span<const std::string_view> operator_names();
// Both are empty for what no file name can spell.
std::optional<std::string> spell_field(std::string_view field);
std::optional<std::string> spell_value(const Scalar& value);

}  // namespace storhfs
