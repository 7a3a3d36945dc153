#include "engine/format/schema/assertion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <cerrno>

#include "engine/json/json_diff.h"
#include "engine/json/number.h"
#include "engine/json/object_fields.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

using Subject = Assertion::Subject;
using Bound = Assertion::Bound;

struct Keyword {
  std::string_view name;
  Subject subject;
  Bound bound;
  std::string_view demand;
  std::string_view unit;
};

constexpr auto kKeywords = std::to_array<Keyword>({
    {"type", Subject::kType, Bound::kNone, "must be"},
    {"const", Subject::kWholeValue, Bound::kNone, "must be"},
    {"enum", Subject::kWholeValue, Bound::kNone, "must be one of"},
    {"minimum", Subject::kNumber, Bound::kAtLeast, "must be at least"},
    {"maximum", Subject::kNumber, Bound::kAtMost, "must be at most"},
    {"exclusiveMinimum", Subject::kNumber, Bound::kMoreThan, "must be more than"},
    {"exclusiveMaximum", Subject::kNumber, Bound::kLessThan, "must be less than"},
    {"minLength", Subject::kString, Bound::kAtLeast, "must have at least", "character"},
    {"maxLength", Subject::kString, Bound::kAtMost, "must have at most", "character"},
    {"minItems", Subject::kElements, Bound::kAtLeast, "must have at least", "element"},
    {"maxItems", Subject::kElements, Bound::kAtMost, "must have at most", "element"},
    {"minProperties", Subject::kKeys, Bound::kAtLeast, "must have at least", "field"},
    {"maxProperties", Subject::kKeys, Bound::kAtMost, "must have at most", "field"},
});

enum class NamedType : std::uint8_t { kString, kNumber, kInteger, kBoolean, kObject, kArray, kNull };
// In the order of NamedType.
constexpr auto kTypesInWords = std::to_array<std::string_view>(
    {"a string", "a number", "an integer", "a boolean", "an object", "an array", "null"});

/// An empty object is written as `[]`, as in PHP.
void append_canonical(JsonValue value, std::string& text) {
  if (const auto scalar = value.scalar()) {
    text += is_number(*scalar) ? canonical_number(*scalar) : encode_json(*scalar);
  } else if (value.members().empty()) {
    text += '[';
    for (const JsonValue element : value.values()) append_canonical(element, text);
    text += ']';
  } else {
    std::vector<ObjectFields::Field> fields = ObjectFields(value).all();
    std::ranges::sort(fields, {}, &ObjectFields::Field::key);
    text += '{';
    for (const ObjectFields::Field& field : fields)
      append_canonical(field.value, text += quote_json(field.key));
    text += '}';
  }
  text += ',';
}

[[noreturn]] void refuse_operand(const Keyword& keyword, std::string_view expected) {
  throw Error(EBADMSG, fmt::format("\"{}\" must be {}", keyword.name, expected));
}

/// Each once.
std::vector<std::size_t> types_named(const Keyword& keyword, JsonValue operand) {
  std::vector<std::size_t> types;
  const auto add = [&](JsonValue type) {
    const auto name = type.string();
    if (!name) refuse_operand(keyword, "a type's name in quotes, or an array of such names");
    const auto* known = std::ranges::find(
        kTypesInWords, *name, [](std::string_view each) { return each.substr(each.find(' ') + 1); });
    if (known == kTypesInWords.end())
      throw Error(
          EBADMSG,
          fmt::format("unknown \"type\" {}; use string, number, integer, boolean, object, array or null",
                      shortened(quote_json(*name))));
    if (const auto number = static_cast<std::size_t>(known - kTypesInWords.begin());
        std::ranges::count(types, number) == 0)
      types.push_back(number);
  };
  if (!operand.is_array() || operand.values().empty()) {
    add(operand);
  } else {
    std::ranges::for_each(operand.values(), add);
  }
  return types;
}

const Keyword& keyword_named(std::string_view name) {
  return *std::ranges::find(kKeywords, name, &Keyword::name);
}

std::int64_t characters_in(std::string_view text) {
  return std::ranges::count_if(text,
                               [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; });
}

}  // namespace

bool Assertion::is_keyword(std::string_view keyword) {
  return std::ranges::count(kKeywords, keyword, &Keyword::name) > 0;
}

Assertion::Assertion(std::string_view keyword, JsonValue operand, std::string_view spelling)
    : subject_(keyword_named(keyword).subject),
      bound_(keyword_named(keyword).bound),
      limit_(operand.scalar().value_or(nullptr)) {
  const Keyword& row = keyword_named(keyword);
  std::vector<std::string> words = {shortened(on_one_line(spelling, Dialect::kNew), 200)};
  if (subject_ == Subject::kType) {
    words.clear();
    for (const std::size_t type : types_named(row, operand)) {
      types_ |= 1U << type;
      words.emplace_back(kTypesInWords.at(type));
    }
  } else if (keyword == "const") {
    values_.insert(canonical_text(operand));
  } else if (keyword == "enum") {
    if (!operand.is_array()) refuse_operand(row, "an array");
    for (const JsonValue value : operand.values()) values_.insert(canonical_text(value));
  } else if (subject_ == Subject::kNumber) {
    if (!is_number(limit_)) refuse_operand(row, "a number");
  } else {
    if (!is_number(limit_) || !is_multiple(limit_, 1.0) || number_in(limit_) < 0)
      refuse_operand(row, "a whole number, 0 or more");
    words = {counted(static_cast<std::uint64_t>(integer_in(limit_).value_or(INT64_MAX)), row.unit)};
  }
  demand_ = fmt::format("{} {}", row.demand, fmt::join(words, " or "));
}

bool Assertion::has_type_of(JsonValue value) const {
  const auto has = [&](NamedType type) { return (types_ & (1U << static_cast<unsigned>(type))) != 0; };
  switch (value.kind()) {
    case JsonKind::kString:
      return has(NamedType::kString);
    case JsonKind::kNumber:
      return has(NamedType::kNumber) ||
             (has(NamedType::kInteger) && is_spelt_as_integer(value.scalar().value_or(nullptr)));
    case JsonKind::kBoolean:
      return has(NamedType::kBoolean);
    case JsonKind::kNull:
      return has(NamedType::kNull);
    default:
      return (value.is_array() && has(NamedType::kArray)) || (has_fields(value) && has(NamedType::kObject));
  }
}

bool Assertion::is_within_bound(const Scalar& number) const {
  const std::weak_ordering order = compare_numbers(number, limit_);
  if (std::is_eq(order)) return bound_ == Bound::kAtLeast || bound_ == Bound::kAtMost;
  return std::is_gt(order) == (bound_ == Bound::kAtLeast || bound_ == Bound::kMoreThan);
}

bool Assertion::holds_for(JsonValue value, EmptyArray reading) const {
  switch (subject_) {
    case Subject::kType:
      return has_type_of(value);
    case Subject::kWholeValue:
      return values_.contains(canonical_text(value));
    case Subject::kNumber:
      return value.kind() != JsonKind::kNumber || is_within_bound(value.scalar().value_or(nullptr));
    case Subject::kString:
      return !value.string() || is_within_bound(characters_in(value.string().value_or("")));
    case Subject::kElements:
      return !value.is_array() || (value.values().empty() && !reading.is_array) ||
             is_within_bound(std::int64_t{std::ranges::distance(value.values())});
    default:
      return !has_fields(value) || (value.is_array() && !reading.is_object) ||
             is_within_bound(std::int64_t{std::ssize(ObjectFields(value).all())});
  }
}

std::uint64_t Assertion::cost_of(JsonValue value) const {
  const std::uint64_t size = value.span().end - value.span().begin;
  if (subject_ == Subject::kWholeValue) return cost_of_canonical_text(value);
  if (subject_ == Subject::kElements || subject_ == Subject::kKeys) {
    const auto count = static_cast<std::uint64_t>(std::ranges::distance(value.values()));
    return 1 + (subject_ == Subject::kKeys ? (8 * count) + (size / 64) : count / 2);
  }
  if (value.kind() != JsonKind::kNumber)
    return 1 + (subject_ == Subject::kString && value.string() ? size / 16 : 0);
  const auto* exact = std::get_if<LongNumber>(&limit_);
  return 1 + (size / 4) + (exact != nullptr ? exact->spelling.size() / 4 : 0);
}

std::string Assertion::canonical_text(JsonValue value) {
  std::string text;
  append_canonical(value, text);
  return text;
}

std::uint64_t Assertion::cost_of_canonical_text(JsonValue value) {
  const std::uint64_t size = value.span().end - value.span().begin;
  return 4 + (value.is_container() ? 3 * size : size / 4);
}

}  // namespace storhfs
