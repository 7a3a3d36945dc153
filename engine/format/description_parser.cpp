#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "engine/format/description.h"
#include "engine/json/jsonc.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr std::size_t kMostIndexes = 100;
/// An index's directory is named by its field in hex, and a compound one's by two and a dash.
constexpr std::size_t kLongestField = (NAME_MAX - std::string_view(".delta.jsonl").size()) / 2;
constexpr std::size_t kLongestPair = (NAME_MAX - 1) / 2;

/// Strict, so that a misspelt key cannot drop an index in silence.
class DescriptionReader final : public JsonVisitor {
 public:
  explicit DescriptionReader(std::string_view text) : text_(text) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    const bool known = depth == 1 ? name == "engine" || name == "indexes"
                                  : name == "field" || name == "unique" || name == "range";
    if (!known) {
      fail(offset, fmt::format("unknown key {}; expected {}", shortened(quote_json(name)),
                               depth == 1 ? R"("engine" or "indexes")" : R"("field", "unique" or "range")"));
    }
    key_ = name;
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 1 && key_ == "indexes" && !is_object) {
      indexes_.clear();
    } else if (depth == 2 && is_object) {
      if (indexes_.size() == kMostIndexes) fail(offset, fmt::format("more than {} indexes", kMostIndexes));
      indexes_.push_back({{}, offset});
    } else if (depth != 0 || !is_object) {
      wrong_type(depth, offset);
    }
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    const auto* text = std::get_if<std::string>(&value);
    const auto* truth = std::get_if<bool>(&value);
    if (depth == 1 && key_ == "engine" && text != nullptr) {
      engine_ = engine_named(*text);
      if (!engine_) wrong_type(depth, offset);
    } else if (depth == 3 && key_ == "field" && text != nullptr) {
      indexes_.back().first.field = *text;
    } else if (depth == 3 && key_ != "field" && truth != nullptr) {
      (key_ == "unique" ? indexes_.back().first.unique : indexes_.back().first.range) = *truth;
    } else {
      wrong_type(depth, offset);
    }
  }

  Description finish() {
    if (!engine_) fail(0, R"("engine" is missing; write "engine":"doc", "log" or "queue")");
    Description description{*engine_, {}};
    for (const auto& [index, offset] : indexes_) {
      if (description.engine != Engine::kDocuments) fail(offset, "only a document collection has indexes");
      check(index, offset, description.indexes);
      description.indexes.push_back(index);
    }
    std::ranges::sort(description.indexes, {}, &IndexDefinition::field);
    return description;
  }

 private:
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

  [[noreturn]] void wrong_type(std::size_t depth, std::size_t offset) const {
    if (depth == 0) fail(offset, R"(expected an object such as {"engine":"doc","indexes":[]})");
    if (depth == 2) fail(offset, R"(expected an index such as {"field":"slug","unique":true,"range":false})");
    if (key_ == "engine") fail(offset, R"("engine" must be "doc", "log" or "queue")");
    if (key_ == "indexes") fail(offset, R"("indexes" must be an array)");
    fail(offset,
         key_ == "field" ? R"("field" must be a string)" : fmt::format("\"{}\" must be true or false", key_));
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const {
    throw ContentError(TextPosition::of(text_, offset), problem);
  }

  std::string_view text_;
  std::string key_;
  std::optional<Engine> engine_;
  std::vector<std::pair<IndexDefinition, std::size_t>> indexes_;
};

}  // namespace

Description Description::parse(std::string_view text) {
  DescriptionReader reader(text);
  walk_jsonc(text, Dialect::kNew, reader);
  return reader.finish();
}

}  // namespace storhfs
