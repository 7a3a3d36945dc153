#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <unordered_map>

#include "engine/format/limits.h"
#include "engine/format/schema/rules.h"
#include "engine/json/json_diff.h"
#include "engine/json/object_fields.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// Those whose operand is one schema.
constexpr auto kSchemaKeywords = std::to_array<std::pair<std::string_view, const Rules * Rules::*>>(
    {{"additionalProperties", &Rules::other_properties},
     {"propertyNames", &Rules::property_names},
     {"contains", &Rules::contains},
     {"not", &Rules::negated},
     {"if", &Rules::condition},
     {"then", &Rules::if_true},
     {"else", &Rules::if_false}});
constexpr auto kListKeywords = std::to_array<std::pair<std::string_view, Rules::List Rules::*>>(
    {{"allOf", &Rules::all_of}, {"anyOf", &Rules::any_of}, {"oneOf", &Rules::one_of}});

/// Draft 7 would ignore these, and so let through what their author meant to refuse.
constexpr std::string_view kLaterKeywords =
    "prefixItems unevaluatedItems unevaluatedProperties dependentRequired dependentSchemas minContains "
    "maxContains $recursiveRef $dynamicRef";
constexpr std::string_view kOftenMistyped =
    "type enum const required properties additionalProperties patternProperties items uniqueItems pattern "
    "minimum "
    "maximum minLength maxLength minItems maxItems multipleOf allOf anyOf oneOf $ref";

/// The key that one step of a JSON Pointer in a URI stands for.
std::string pointer_step(std::string_view step) {
  std::string key;
  while (!step.empty()) {
    unsigned char byte = 0;
    const std::string_view hex = step.substr(1, 2);
    if (step.starts_with("~0") || step.starts_with("~1")) {
      key += step[1] == '0' ? '~' : '/';
      step.remove_prefix(2);
    } else if (step[0] == '%' && hex.size() == 2 &&
               std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end()) {
      key += static_cast<char>(byte);
      step.remove_prefix(3);
    } else {
      key += step[0];
      step.remove_prefix(1);
    }
  }
  return key;
}

/// The rules that apply to the very value that `rules` apply to.
Rules::List applied_in_place(const Rules& rules) {
  Rules::List next = {rules.reference, rules.negated, rules.condition, rules.if_true, rules.if_false};
  for (const auto& [keyword, list] : kListKeywords)
    next.insert(next.end(), (rules.*list).begin(), (rules.*list).end());
  for (const Rules::Dependency& dependency : rules.dependencies) next.push_back(dependency.rules);
  std::erase(next, nullptr);
  return next;
}

class RulesCompiler {
 public:
  explicit RulesCompiler(std::string_view text) : text_(text), tree_(text, Dialect::kNew) {}

  std::shared_ptr<const SchemaRules> run() {
    rules_for(tree_.root());
    // One after the other, since a chain of $ref could be too long for the stack.
    for (std::size_t next = 0; next < sources_.size(); ++next) fill(compiled_->all[next], sources_[next]);
    require_no_circle();
    return compiled_;
  }

 private:
  const Rules* rules_for(JsonValue schema) {
    const auto [known, is_new] = by_offset_.try_emplace(schema.span().begin);
    if (!is_new) return known->second;
    if (sources_.size() == format_limits::kMostSchemaParts)
      fail(schema, fmt::format("a schema may have {} parts at most", format_limits::kMostSchemaParts));
    sources_.push_back(schema);
    return known->second = &compiled_->all.emplace_back();
  }

  void fill(Rules& rules, JsonValue schema) {
    if (schema.kind() == JsonKind::kBoolean) {
      rules.refuses_all = schema.scalar() == Scalar(false);
      return;
    }
    if (!has_fields(schema))
      fail(schema, R"(a schema is an object such as {"type":"string"}, or true or false)");
    if (const auto target = schema.find("$ref")) {
      rules.reference = rules_for(referenced_by(*target));
      return;
    }
    const ObjectFields keywords(schema);
    for (const ObjectFields::Field& keyword : keywords.all()) {
      try {
        add_keyword(rules, keyword.key, keyword.value, schema);
      } catch (const ContentError&) {
        throw;
      } catch (const Error& error) {
        fail(keyword.value, error.what());
      }
    }
    add_blank(rules, keywords);
  }

  void add_keyword(Rules& rules, std::string_view keyword, JsonValue operand, JsonValue schema) {
    const auto named = [](const auto& row) { return row.first; };
    if (Assertion::is_keyword(keyword)) {
      rules.assertions.emplace_back(keyword, operand, operand.span().in(text_));
    } else if (const auto* single = std::ranges::find(kSchemaKeywords, keyword, named);
               single != kSchemaKeywords.end()) {
      rules.*single->second = rules_for(operand);
    } else if (const auto* list = std::ranges::find(kListKeywords, keyword, named);
               list != kListKeywords.end()) {
      if (!operand.is_array() || operand.values().empty())
        expected(keyword, operand, "an array of one or more schemas");
      rules.*list->second = rules_for_each(operand);
    } else if (keyword == "properties" || keyword == "patternProperties" || keyword == "dependencies" ||
               keyword == "definitions") {
      add_by_key(rules, keyword, operand);
    } else if (keyword == "items") {
      add_items(rules, operand, schema);
    } else if (keyword == "required") {
      rules.required = keys_in(keyword, operand);
    } else {
      add_own_check(rules, keyword, operand, schema);
    }
  }

  void add_own_check(Rules& rules, std::string_view keyword, JsonValue operand, JsonValue schema) {
    if (keyword == "pattern") {
      if (!operand.string()) expected(keyword, operand, "a string");
      rules.pattern = pattern_of(operand.string().value_or(""));
    } else if (keyword == "uniqueItems") {
      if (operand.kind() != JsonKind::kBoolean) expected(keyword, operand, "true or false");
      rules.wants_unique_items = operand.scalar() == Scalar(true);
    } else if (keyword == "multipleOf") {
      const Scalar divisor = operand.scalar().value_or(nullptr);
      if (!is_number(divisor) || std::is_lteq(compare_numbers(divisor, 0.0)))
        expected(keyword, operand, "a number above 0");
      rules.multiple_of = divisor;
    } else {
      require_harmless(keyword, operand, schema);
    }
  }

  void require_harmless(std::string_view keyword, JsonValue operand, JsonValue schema) const {
    if (keyword == "$id" && schema.span() != tree_.root().span() &&
        !operand.string().value_or("").starts_with('#'))
      fail(operand, R"(an "$id" inside a schema starts another document, which a "$ref" cannot name here)");
    if (std::ranges::count(split(kLaterKeywords, ' '), keyword) > 0)
      fail(operand, fmt::format("\"{}\" is not in JSON Schema draft 7", keyword));
    for (const std::string_view meant : split(kOftenMistyped, ' ')) {
      if (is_typo_of(keyword, meant))
        fail(operand,
             fmt::format("unknown keyword {}; is that a typo for \"{}\"?", quote_json(keyword), meant));
    }
  }

  void add_by_key(Rules& rules, std::string_view keyword, JsonValue operand) {
    if (!has_fields(operand)) expected(keyword, operand, "an object");
    const ObjectFields members(operand);
    for (const ObjectFields::Field& member : members.all()) {
      std::string key(member.key);
      if (keyword == "dependencies" && member.value.is_array()) {
        rules.dependencies.push_back({std::move(key), keys_in(keyword, member.value)});
        continue;
      }
      const Rules* own = rules_for(member.value);
      if (keyword == "dependencies") {
        rules.dependencies.push_back({std::move(key), {}, own});
      } else if (keyword == "patternProperties") {
        rules.pattern_properties.emplace_back(pattern_of(key), own);
      } else if (keyword == "properties") {
        rules.properties.emplace(std::move(key), own);
      }
    }
  }

  void add_items(Rules& rules, JsonValue items, JsonValue schema) {
    const auto others = items.is_array() ? schema.find("additionalItems") : items;
    if (items.is_array()) rules.first_items = rules_for_each(items);
    if (others) rules.other_items = rules_for(*others);
  }

  void add_blank(Rules& rules, const ObjectFields& keywords) const {
    constexpr auto kBlanks =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"string", R"("")"},
                                                                      {"number", "0"},
                                                                      {"integer", "0"},
                                                                      {"boolean", "false"},
                                                                      {"object", "{}"},
                                                                      {"array", "[]"}});
    if (const auto* type = keywords.find("type")) {
      const auto has = [&](std::string_view name) {
        return type->value.string() == name ||
               std::ranges::count(type->value.values(), name, &JsonValue::string) > 0;
      };
      rules.empty_array = {.is_array = has("array"), .is_object = has("object")};
      const auto* first = std::ranges::find_if(kBlanks, [&](const auto& blank) { return has(blank.first); });
      rules.blank = first != kBlanks.end() ? first->second : "null";
    }
    const auto take = [&](JsonValue value) {
      const std::string_view json = value.span().in(text_);
      if (json.size() <= format_limits::kLongestBlankValue) rules.blank = on_one_line(json, Dialect::kNew);
    };
    if (const auto* choices = keywords.find("enum"); choices != nullptr && !choices->value.values().empty())
      take(*choices->value.values().begin());
    for (const char* keyword : {"const", "default"}) {
      if (const auto* given = keywords.find(keyword)) take(given->value);
    }
  }

  Rules::List rules_for_each(JsonValue schemas) {
    Rules::List list;
    for (const JsonValue schema : schemas.values()) list.push_back(rules_for(schema));
    return list;
  }

  [[nodiscard]] std::vector<std::string> keys_in(std::string_view keyword, JsonValue list) const {
    std::vector<std::string> keys;
    for (const JsonValue key : list.values()) keys.emplace_back(key.string().value_or(""));
    if (!list.is_array() ||
        std::ranges::count(list.values(), JsonKind::kString, &JsonValue::kind) != std::ssize(keys))
      expected(keyword, list, "an array of fields' names");
    return keys;
  }

  Pattern pattern_of(std::string_view text) {
    if (const auto known = patterns_.find(text); known != patterns_.end()) return known->second;
    Pattern pattern(text);
    instructions_ += std::max(pattern.size(), format_limits::kLeastPatternInstructions);
    if (instructions_ > format_limits::kMostPatternInstructions)
      throw Error(EBADMSG, R"(with this "pattern", the schema has too many patterns, or too large ones)");
    return patterns_.emplace(text, std::move(pattern)).first->second;
  }

  JsonValue referenced_by(JsonValue reference) {
    const std::string_view target = reference.string().value_or("");
    if (target != "#" && !target.starts_with("#/"))
      fail(reference,
           fmt::format(R"("$ref" is {}, but may only point into this schema, as "#/definitions/name" does; )"
                       "nothing is fetched",
                       shortened(reference.span().in(text_))));
    JsonValue value = tree_.root();
    for (const std::string_view step : split(target.substr(std::min<std::size_t>(2, target.size())), '/')) {
      const auto& children = children_of(value);
      const auto child = children.find(pointer_step(step));
      if (child == children.end())
        fail(reference,
             fmt::format(R"("$ref" is {}, but the schema has nothing there)", shortened(quote_json(target))));
      value = child->second;
    }
    return value;
  }

  /// Kept, so that many references into one large object cost no more than few.
  const std::unordered_map<std::string, JsonValue>& children_of(JsonValue parent) {
    const auto [known, is_new] = children_.try_emplace(parent.span().begin);
    if (!is_new) return known->second;
    for (const JsonMember& member : parent.members())
      known->second.insert_or_assign(std::string(member.key), member.value);
    if (!parent.is_array()) return known->second;
    for (const JsonValue element : parent.values())
      known->second.emplace(std::to_string(known->second.size()), element);
    return known->second;
  }

  /// Takes away the rules that nothing leads to, again and again. Those of a circle stay.
  void require_no_circle() const {
    std::unordered_map<const Rules*, std::size_t> ways_in;
    for (const Rules& rules : compiled_->all) {
      for (const Rules* next : applied_in_place(rules)) ++ways_in[next];
    }
    Rules::List free;
    for (const Rules& rules : compiled_->all) {
      if (ways_in[&rules] == 0) free.push_back(&rules);
    }
    for (std::size_t done = 0; done < free.size(); ++done) {
      for (const Rules* next : applied_in_place(*free[done])) {
        if (--ways_in[next] == 0) free.push_back(next);
      }
    }
    for (std::size_t number = 0; number < sources_.size(); ++number) {
      const Rules& rules = compiled_->all[number];
      if (rules.reference != nullptr && ways_in[&rules] > 0)
        fail(sources_[number],
             R"(this "$ref" goes round in a circle, without entering a field or an element)");
    }
  }

  [[noreturn]] void expected(std::string_view keyword, JsonValue operand, std::string_view what) const {
    fail(operand, fmt::format("\"{}\" must be {}", keyword, what));
  }

  [[noreturn]] void fail(JsonValue place, const std::string& problem) const {
    throw ContentError(TextPosition::of(text_, place.span().begin), problem);
  }

  std::string_view text_;
  JsonTree tree_;
  std::shared_ptr<SchemaRules> compiled_ = std::make_shared<SchemaRules>();
  /// The schema that each of the rules comes from.
  std::vector<JsonValue> sources_;
  std::unordered_map<std::size_t, const Rules*> by_offset_;
  std::unordered_map<std::size_t, std::unordered_map<std::string, JsonValue>> children_;
  std::map<std::string, Pattern, std::less<>> patterns_;
  std::uint64_t instructions_ = 0;
};

}  // namespace

std::shared_ptr<const SchemaRules> compile_schema(std::string_view text) {
  if (text.size() > Schema::kMostBytes)
    throw ContentError({}, fmt::format("a schema may have {} bytes at most", Schema::kMostBytes));
  return RulesCompiler(text).run();
}

}  // namespace storhfs
