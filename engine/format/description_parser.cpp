#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "engine/format/description.h"
#include "engine/format/limits.h"
#include "engine/format/php_keys.h"
#include "engine/format/schema/schema.h"
#include "engine/json/json_tree.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// An index's directory is named by its field in hex, and a compound one's by two and a dash.
constexpr std::size_t kLongestField = (NAME_MAX - std::string_view(".delta.jsonl").size()) / 2;
constexpr std::size_t kLongestPair = (NAME_MAX - 1) / 2;

/// Strict, so that a misspelt key cannot drop an index in silence.
class DescriptionReader {
 public:
  explicit DescriptionReader(std::string_view text)
      : text_(text), tree_(JsonTree::up_to_error(text, Dialect::kNew, kDepth)) {}

  Description read() {
    const JsonValue root = tree_.root();
    if (!root.is_object()) wrong_type(root, R"(expected an object such as {"engine":"doc","indexes":[]})");
    for (const JsonMember& member : root.members()) {
      if (member.key == "engine") {
        engine_ = engine_named(member.value.string().value_or(""));
        if (!engine_) wrong_type(member.value, R"("engine" must be "doc", "log" or "queue")");
      } else if (member.key == "indexes") {
        read_indexes(member.value);
      } else if (member.key == "schema") {
        schema_ = member.value;
      } else {
        unknown_key(member, R"("engine", "indexes" or "schema")");
      }
    }
    tree_.require_no_error();
    return finish();
  }

 private:
  static constexpr std::size_t kDepth = 3;

  void read_indexes(JsonValue list) {
    if (!list.is_array()) wrong_type(list, R"("indexes" must be an array)");
    indexes_.clear();
    for (const JsonValue item : list.values()) {
      if (!item.is_object())
        wrong_type(item, R"(expected an index such as {"field":"slug","unique":true,"range":false})");
      if (indexes_.size() == format_limits::kMostIndexes)
        fail(item.span().begin, fmt::format("more than {} indexes", format_limits::kMostIndexes));
      indexes_.emplace_back(read_index(item), item.span().begin);
    }
  }

  [[nodiscard]] IndexDefinition read_index(JsonValue item) const {
    IndexDefinition index;
    for (const JsonMember& member : item.members()) {
      if (member.key == "field") {
        const auto field = member.value.string();
        if (!field) wrong_type(member.value, R"("field" must be a string)");
        index.field = *field;
      } else if (member.key == "unique" || member.key == "range") {
        if (member.value.kind() != JsonKind::kBoolean)
          wrong_type(member.value, fmt::format("\"{}\" must be true or false", member.key));
        (member.key == "unique" ? index.unique : index.range) = member.value.scalar() == Scalar(true);
      } else {
        unknown_key(member, R"("field", "unique" or "range")");
      }
    }
    return index;
  }

  [[nodiscard]] Description finish() const {
    if (!engine_) fail(0, R"("engine" is missing; write "engine":"doc", "log" or "queue")");
    Description description{*engine_, {}};
    for (const auto& [index, offset] : indexes_) {
      if (!layout_of(description.engine).has_indexes) fail(offset, "only a document collection has indexes");
      check(index, offset, description.indexes);
      check_number_like(index, offset, description.indexes);
      description.indexes.push_back(index);
    }
    std::ranges::sort(description.indexes, {}, &IndexDefinition::field);
    if (schema_ && schema_->kind() != JsonKind::kNull) description.schema = checked_schema(schema_->span());
    return description;
  }

  [[nodiscard]] std::string checked_schema(TextSpan span) const {
    try {
      return Schema(std::string(span.in(text_))).text();
    } catch (const ContentError& error) {
      throw error.at(error.position().after(TextPosition::of(text_, span.begin)));
    }
  }

  void check(const IndexDefinition& index, std::size_t offset, const IndexDefinitions& earlier) const {
    if (index.field.find_first_not_of(std::string_view(" \t\r\n\v\0", 6)) == std::string::npos) {
      fail(offset, R"(an index needs a "field" that is not blank)");
    }
    if (index.field.size() > kLongestField)
      fail(offset, fmt::format("a field's name may have {} bytes at most", kLongestField));
    for (const IndexDefinition& other : earlier) {
      if (other.field == index.field)
        fail(offset, fmt::format("the field {} is listed twice", quote_json(index.field)));
      if (index.in_compounds() && other.in_compounds() &&
          index.field.size() + other.field.size() > kLongestPair) {
        fail(offset, fmt::format("two fields' names may have {} bytes at most together", kLongestPair));
      }
    }
  }

  /// PHP takes such names for numbers, and storh's writes then throw or go to other files than its queries.
  void check_number_like(const IndexDefinition& index, std::size_t offset,
                         const IndexDefinitions& earlier) const {
    if (spells_an_integer(index.field) && (index.range || indexes_.size() > 1)) {
      fail(offset, fmt::format("storh takes the name {} for a number, and its writes would fail; such a "
                               "field can only be the one index, without range",
                               quote_json(index.field)));
    }
    for (const IndexDefinition& other : earlier) {
      if (index.in_compounds() && other.in_compounds() && spells_a_number(index.field) &&
          spells_a_number(other.field))
        fail(offset, fmt::format("storh takes the names {} and {} for numbers, and cannot index both",
                                 quote_json(other.field), quote_json(index.field)));
    }
  }

  [[noreturn]] void unknown_key(const JsonMember& member, std::string_view expected) const {
    fail(member.key_span.begin,
         fmt::format("unknown key {}; expected {}", shortened(quote_json(member.key)), expected));
  }

  [[noreturn]] void wrong_type(JsonValue value, const std::string& problem) const {
    if (value.kind() == JsonKind::kMissing) tree_.require_no_error();
    fail(value.span().begin, problem);
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const {
    throw ContentError(TextPosition::of(text_, offset), problem);
  }

  std::string_view text_;
  JsonTree tree_;
  std::optional<Engine> engine_;
  std::optional<JsonValue> schema_;
  std::vector<std::pair<IndexDefinition, std::size_t>> indexes_;
};

}  // namespace

Description Description::parse(std::string_view text) { return DescriptionReader(text).read(); }

}  // namespace storhfs
