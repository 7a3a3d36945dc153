#include "fusefs/views/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <climits>
#include "engine/json/jsonc.h"
#include "engine/json/number.h"
#include "engine/json/php_json.h"
#include "engine/util/error.h"
#include "engine/util/letter_case.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

// In the order of Operator.
constexpr auto kOperatorNames =
    std::to_array<std::string_view>({"eq", "neq", "gt", "gte", "lt", "lte", "prefix", "exists", "missing",
                                     "contains", "icontains", "has", "in", "notIn"});

[[noreturn]] void misspelt(std::string_view name, std::string_view problem) {
  throw Error(ENOENT, fmt::format("'{}' {}", name, problem));
}

/// Where a name stands. Only in a list is there an escape for a comma.
enum class Spot : std::uint8_t { kAlone, kInList };

/// Any other `%` is itself, so that a value such as `a%20b` can be typed as it is.
std::string decoded(std::string_view name, Spot spot) {
  const std::string_view codes = spot == Spot::kInList ? "Ff5EeCc" : "Ff5Ee";
  std::string text;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto code = name.substr(at).starts_with("%2") && at + 2 < name.size() ? codes.find(name[at + 2])
                                                                                : std::string_view::npos;
    text += code == std::string_view::npos ? name[at] : std::string_view("//%..,,")[code];
    if (code != std::string_view::npos) at += 2;
  }
  return text;
}

void require_no_leading_dot(std::string_view name) {
  if (name.starts_with('.')) misspelt(name, "starts with a dot; write that as %2E");
}

std::string unescaped(std::string_view name) {
  require_no_leading_dot(name);
  return decoded(name, Spot::kAlone);
}

bool is_quoted(std::string_view text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"';
}

std::optional<Scalar> literal_in(std::string_view text) {
  const bool may_be = text == "true" || text == "false" || text == "null" ||
                      text.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  return may_be ? parse_scalar(text) : std::nullopt;
}

/// What is equal to a value: the literal, and the string of the same text.
void add_equals(std::vector<Datum>& operands, const std::string& text) {
  if (const auto literal = literal_in(text)) operands.push_back(Datum::of(*literal));
  operands.push_back(Datum::of(is_quoted(text) ? text.substr(1, text.size() - 2) : text));
}

}  // namespace

std::string parse_field(std::string_view name) {
  if (name.find_first_not_of(" \t\r\n\v") == std::string_view::npos) misspelt(name, "is no field's name");
  return unescaped(name);
}

Operator parse_operator(std::string_view name) {
  const auto* found = std::ranges::find(kOperatorNames, name);
  if (found == kOperatorNames.end())
    misspelt(name, fmt::format("is no operator; use one of {}", fmt::join(kOperatorNames, ", ")));
  return static_cast<Operator>(found - kOperatorNames.begin());
}

std::string parse_text(std::string_view name) {
  const std::string text = unescaped(name);
  if (valid_utf8_size(text) < text.size()) misspelt(name, "is not UTF-8");
  return is_quoted(text) ? text.substr(1, text.size() - 2) : text;
}

std::vector<Datum> parse_operands(std::string_view name, Operator op) {
  if (op == Operator::kContains) return {Datum::of(parse_text(name))};
  if (op == Operator::kContainsInAnyCase) return {Datum::of(case_folded(parse_text(name)))};
  std::vector<Datum> operands;
  if (op == Operator::kIn || op == Operator::kNotIn) {
    require_no_leading_dot(name);
    const std::vector<std::string_view> values = split(name, ',');
    if (name.ends_with(',') || std::ranges::count(values, "") > 0)
      misspelt(name, R"(has an empty value; write the empty string as "", and a comma as %2C)");
    for (const std::string_view value : values) add_equals(operands, decoded(value, Spot::kInList));
    return operands;
  }
  add_equals(operands, unescaped(name));
  if (op == Operator::kEq || op == Operator::kNeq || op == Operator::kHas) return operands;
  return {op == Operator::kPrefix ? operands.back() : operands.front()};
}

std::uint64_t parse_limit(std::string_view name) {
  const auto count = parse_count(name);
  if (!count) misspelt(name, "is no count; give a whole number, such as 10");
  return *count;
}

RecordId parse_cursor(std::string_view name) {
  const auto id = name.ends_with(RecordId::kSuffix) ? RecordId::from_file_name(name) : RecordId::parse(name);
  if (!id) misspelt(name, "is no record's id");
  return *id;
}

Moment parse_moment(std::string_view name) {
  const auto moment = moment_in(name);
  if (!moment)
    misspelt(name,
             "is no time; write 2026-01-02, 2026-01-02T10:30, 2026-01-02T10:30+02:00, or 90m, 2h or 2d ago");
  return *moment;
}

std::span<const std::string_view> operator_names() { return kOperatorNames; }

std::optional<std::string> spell_field(std::string_view field) {
  std::string name;
  for (const char letter : field) {
    if (letter == '/' || letter == '%' || (letter == '.' && name.empty())) {
      name += fmt::format("%{:02X}", static_cast<int>(letter));
    } else {
      name += letter;
    }
  }
  if (name.empty() || name.size() > NAME_MAX || name.find('\0') != std::string::npos) return std::nullopt;
  return name;
}

std::optional<std::string> spell_value(const Scalar& value) {
  const auto* text = std::get_if<std::string>(&value);
  // 7 and 7.0 lead to the same records, and so have one name.
  if (const auto integer = integer_in(value)) return std::to_string(*integer);
  if (text == nullptr) return spell_field(exact_json(value));
  const std::string form = has_accents(*text) ? composed(*text) : *text;
  return spell_field(form.empty() || is_quoted(form) || literal_in(form) ? '"' + form + '"' : form);
}

}  // namespace storhfs
