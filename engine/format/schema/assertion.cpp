#include "engine/format/schema/assertion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

using Document = nlohmann::json;

enum class Operand : std::uint8_t { kTypes, kAnything, kArray, kNumber, kCount };
using Subject = Assertion::Subject;

struct Keyword {
  std::string_view name;
  Operand operand;
  Subject subject;
  std::string_view demand;
  std::string_view unit;
};

constexpr auto kKeywords = std::to_array<Keyword>({
    {"type", Operand::kTypes, Subject::kType, "must be"},
    {"const", Operand::kAnything, Subject::kWholeValue, "must be"},
    {"enum", Operand::kArray, Subject::kWholeValue, "must be one of"},
    {"minimum", Operand::kNumber, Subject::kNumber, "must be at least"},
    {"maximum", Operand::kNumber, Subject::kNumber, "must be at most"},
    {"exclusiveMinimum", Operand::kNumber, Subject::kNumber, "must be more than"},
    {"exclusiveMaximum", Operand::kNumber, Subject::kNumber, "must be less than"},
    {"minLength", Operand::kCount, Subject::kString, "must have at least", "character"},
    {"maxLength", Operand::kCount, Subject::kString, "must have at most", "character"},
    {"minItems", Operand::kCount, Subject::kElements, "must have at least", "element"},
    {"maxItems", Operand::kCount, Subject::kElements, "must have at most", "element"},
    {"minProperties", Operand::kCount, Subject::kKeys, "must have at least", "field"},
    {"maxProperties", Operand::kCount, Subject::kKeys, "must have at most", "field"},
});

/// An empty object becomes `[]`, as in PHP.
Document document_of(JsonValue value) {
  if (const auto scalar = value.scalar()) {
    const auto* number = std::get_if<double>(&*scalar);
    if (number != nullptr && std::trunc(*number) == *number && std::abs(*number) < 0x1p63)
      return static_cast<std::int64_t>(*number);
    return std::visit([](const auto& held) { return Document(held); }, *scalar);
  }
  Document document = value.members().empty() ? Document::array() : Document::object();
  for (const JsonMember& member : value.members())
    document[std::string(member.key)] = document_of(member.value);
  if (value.is_object()) return document;
  for (const JsonValue element : value.values()) document.push_back(document_of(element));
  return document;
}

Document subject_of(JsonValue value, Subject subject) {
  if (subject == Subject::kWholeValue) return document_of(value);
  if (const auto text = value.string()) {
    std::string copy(subject == Subject::kString ? *text : "");
    std::ranges::replace(copy, '\0', ' ');  // valijson would stop counting there.
    return copy;
  }
  if (const auto scalar = value.scalar())
    return std::visit([](const auto& held) { return Document(held); }, *scalar);
  Document container = value.is_object() ? Document::object() : Document::array();
  if (subject == Subject::kKeys) {
    for (const JsonMember& member : value.members()) container[std::string(member.key)] = nullptr;
  } else if (subject == Subject::kElements && value.is_array()) {
    container = Document::array_t(static_cast<std::size_t>(std::ranges::distance(value.values())));
  }
  return container;
}

[[noreturn]] void refuse_operand(const Keyword& keyword, std::string_view expected) {
  throw Error(EBADMSG, fmt::format("\"{}\" must be {}", keyword.name, expected));
}

std::string types_in_words(const Keyword& keyword, JsonValue operand) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"a string", "a number", "an integer", "a boolean", "an object", "an array", "null"});
  std::vector<std::string_view> words;
  const auto add = [&](JsonValue type) {
    const auto name = type.string();
    if (!name) refuse_operand(keyword, "a type's name in quotes, or an array of such names");
    const auto* known = std::ranges::find(
        kTypes, *name, [](std::string_view each) { return each.substr(each.find(' ') + 1); });
    if (known == kTypes.end())
      throw Error(
          EBADMSG,
          fmt::format("unknown \"type\" {}; use string, number, integer, boolean, object, array or null",
                      shortened(quote_json(*name))));
    if (std::ranges::count(words, *known) == 0) words.push_back(*known);
  };
  if (!operand.is_array() || operand.values().empty()) {
    add(operand);
  } else {
    std::ranges::for_each(operand.values(), add);
  }
  return fmt::format("{}", fmt::join(words, " or "));
}

std::string operand_in_words(const Keyword& keyword, JsonValue operand, std::string_view spelling) {
  if (keyword.operand == Operand::kTypes) return types_in_words(keyword, operand);
  if (keyword.operand == Operand::kArray && !operand.is_array()) refuse_operand(keyword, "an array");
  if (keyword.operand == Operand::kNumber && operand.kind() != JsonKind::kNumber)
    refuse_operand(keyword, "a number");
  if (keyword.operand != Operand::kCount)
    return shortened(without_white_space(to_strict_json(spelling, Dialect::kNew)), 200);
  const Document count = document_of(operand);
  if (!count.is_number_integer() || count < 0) refuse_operand(keyword, "a whole number, 0 or more");
  return counted(count.get<std::uint64_t>(), keyword.unit);
}

}  // namespace

struct Assertion::Judge {
  Subject subject = Subject::kType;
  std::uint64_t operand_size = 0;
  valijson::Schema schema;

  [[nodiscard]] bool accepts(const Document& document) const {
    return valijson::Validator().validate(schema, valijson::adapters::NlohmannJsonAdapter(document), nullptr);
  }
};

bool Assertion::is_keyword(std::string_view keyword) {
  return std::ranges::count(kKeywords, keyword, &Keyword::name) > 0;
}

Assertion::Assertion(std::string_view keyword, JsonValue operand, std::string_view spelling) {
  const Keyword& row = *std::ranges::find(kKeywords, keyword, &Keyword::name);
  demand_ = fmt::format("{} {}", row.demand, operand_in_words(row, operand, spelling));
  auto judge = std::make_shared<Judge>();
  judge->subject = row.subject;
  judge->operand_size = spelling.size();
  Document schema;
  schema[std::string(keyword)] = document_of(operand);
  valijson::SchemaParser().populateSchema(valijson::adapters::NlohmannJsonAdapter(schema), judge->schema);
  judge_ = std::move(judge);
}

bool Assertion::holds_for(JsonValue value, EmptyArray reading) const {
  const Subject subject = judge_->subject;
  if (!value.is_array() || !value.values().empty()) return judge_->accepts(subject_of(value, subject));
  if (subject == Subject::kKeys) return !reading.is_object || judge_->accepts(Document::object());
  if (subject == Subject::kElements && !reading.is_array) return true;
  return judge_->accepts(Document::array()) ||
         (subject == Subject::kType && judge_->accepts(Document::object()));
}

std::uint64_t Assertion::cost_of(JsonValue value) const {
  const std::uint64_t size = value.span().end - value.span().begin;
  switch (judge_->subject) {
    case Subject::kWholeValue:
      return 1 + (judge_->operand_size / 16) + (size / (value.is_container() ? 4 : 64));
    case Subject::kString:
      return 1 + (value.is_container() ? 0 : size / 64);
    case Subject::kElements:
    case Subject::kKeys:
      return 1 + static_cast<std::uint64_t>(std::ranges::distance(value.values())) +
             (value.is_object() ? size / 1024 : 0);
    default:
      return 1;
  }
}

std::string Assertion::canonical_text(JsonValue value) { return document_of(value).dump(); }

}  // namespace storhfs
