#include <fmt/format.h>
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "engine/format/limits.h"
#include "engine/format/schema/rules.h"
#include "engine/json/number.h"
#include "engine/json/object_fields.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

bool is_empty_array(JsonValue value) { return value.is_array() && value.values().empty(); }

/// Applies rules to one record, within a limit on its steps and its depth.
class RulesCheck {
 public:
  explicit RulesCheck(std::string_view record)
      : record_(record),
        steps_left_(
            std::min(format_limits::kFreeSchemaSteps + (record.size() * format_limits::kSchemaStepsPerByte),
                     format_limits::kMostSchemaSteps)) {}

  std::vector<Violation> run(const Rules& rules, JsonValue data) {
    check(&rules, data);
    return std::move(violations_);
  }

 private:
  /// In a trial, such as of a schema in anyOf, all that counts is whether anything fails.
  enum class Mode : std::uint8_t { kReport, kTrial, kFailedTrial };
  /// A key, or an index.
  using PathStep = std::variant<std::string_view, std::size_t>;

  [[noreturn]] static void give_up() {
    throw ContentError(
        {},
        "checking this record against the schema takes too long; simplify the schema, or split the record");
  }

  void spend(std::uint64_t steps) {
    if (steps > steps_left_ || depth_ > format_limits::kDeepestSchemaCheck) give_up();
    steps_left_ -= steps;
  }

  void check(const Rules* rules, JsonValue value) {
    spend(1);
    if (rules == nullptr || mode_ == Mode::kFailedTrial) return;
    ++depth_;
    if (rules->refuses_all) report(rules, value.span().begin, [] { return "is not allowed"; });
    if (rules->reference != nullptr) check(rules->reference, value);
    check_value(*rules, value);
    if (value.is_object() || (is_empty_array(value) && rules->empty_array.is_object))
      check_object(*rules, value);
    if (value.is_array() && (!is_empty_array(value) || rules->empty_array.is_array))
      check_array(*rules, value);
    check_combinations(*rules, value);
    --depth_;
  }

  bool passes(const Rules* rules, JsonValue value) {
    const Mode outer = std::exchange(mode_, Mode::kTrial);
    check(rules, value);
    return std::exchange(mode_, outer) == Mode::kTrial;
  }

  void check_value(const Rules& rules, JsonValue value) {
    for (const Assertion& assertion : rules.assertions) {
      spend(assertion.cost_of(value));
      if (!assertion.holds_for(value, rules.empty_array)) report_value(&assertion, value, assertion.demand());
    }
    if (const auto text = value.string(); text && rules.pattern && !matches(*rules.pattern, *text))
      report_value(&rules.pattern, value,
                   "must match " + shortened(quote_json(shortened(rules.pattern->text()))));
    if (!rules.multiple_of || value.kind() != JsonKind::kNumber) return;
    const std::string divisor = exact_json(*rules.multiple_of);
    spend(16 + (4 * (value.span().in(record_).size() + divisor.size())));
    if (!is_multiple(value.scalar().value_or(nullptr), *rules.multiple_of))
      report_value(&rules.multiple_of, value, "must be a multiple of " + shortened(divisor));
  }

  bool matches(const Pattern& pattern, std::string_view text) {
    spend(10 + (text.size() / 16));
    const auto found = pattern.is_found_in(text, steps_left_);
    if (!found) give_up();
    return *found;
  }

  void check_object(const Rules& rules, JsonValue object) {
    if (mode_ == Mode::kFailedTrial ||
        (rules.required.empty() && rules.properties.empty() && rules.pattern_properties.empty() &&
         rules.dependencies.empty() && rules.other_properties == nullptr && rules.property_names == nullptr))
      return;
    for (const JsonMember& member : object.members()) spend(6 + (member.key.size() / 16));
    const ObjectFields fields(object);
    check_required(rules, rules.required, fields, object, {});
    for (const ObjectFields::Field& field : fields.all()) {
      path_.emplace_back(field.key);
      check_member(rules, field);
      path_.pop_back();
    }
    for (const Rules::Dependency& dependency : rules.dependencies) {
      spend(1 + (dependency.key.size() / 64));
      if (fields.find(dependency.key) == nullptr) continue;
      check_required(rules, dependency.required, fields, object, " beside " + shortened(dependency.key));
      check(dependency.rules, object);
    }
  }

  void check_required(const Rules& rules, const std::vector<std::string>& keys, const ObjectFields& fields,
                      JsonValue object, std::string_view because) {
    for (const std::string& key : keys) {
      spend(1 + (key.size() / 64));
      if (fields.find(key) != nullptr) continue;
      const ObjectFields::Field* typo = typo_for(key, rules, fields);
      path_.emplace_back(key);
      report(&keys, typo != nullptr ? typo->key_span.begin : object.span().begin, [&] {
        return fmt::format("is required{}{}", because,
                           typo != nullptr ? "; is " + shortened(quote_json(typo->key)) + " a typo?" : "");
      });
      path_.pop_back();
    }
  }

  const ObjectFields::Field* typo_for(std::string_view key, const Rules& rules, const ObjectFields& fields) {
    if (mode_ != Mode::kReport) return nullptr;
    spend(fields.all().size() * (8 + key.size()) / 16);
    const auto found = std::ranges::find_if(fields.all(), [&](const ObjectFields::Field& field) {
      return is_typo_of(field.key, key) && !rules.properties.contains(field.key);
    });
    return found == fields.all().end() ? nullptr : &*found;
  }

  void check_member(const Rules& rules, const ObjectFields::Field& field) {
    const auto own = rules.properties.find(field.key);
    bool is_known = own != rules.properties.end();
    if (is_known) check(own->second, field.value);
    for (const auto& [pattern, wanted] : rules.pattern_properties) {
      if (!matches(pattern, field.key)) continue;
      is_known = true;
      check(wanted, field.value);
    }
    if (const Rules* others = is_known ? nullptr : rules.other_properties;
        others != nullptr && others->refuses_all) {
      report(others, field.key_span.begin,
             [] { return "is not allowed, since the schema has no such field"; });
    } else if (others != nullptr) {
      check(others, field.value);
    }
    if (rules.property_names == nullptr) return;
    spend(50 + field.key.size());
    const JsonTree name(quote_json(field.key), Dialect::kNew);
    if (!passes(rules.property_names, name.root()))
      report(static_cast<const void*>(&rules.property_names), field.key_span.begin,
             [] { return "has a name that propertyNames does not allow"; });
  }

  void check_array(const Rules& rules, JsonValue array) {
    for (std::size_t index = 0; const JsonValue element : array.values()) {
      const bool is_among_first = index < rules.first_items.size();
      if (!is_among_first && rules.other_items == nullptr) break;
      path_.emplace_back(index);
      check(is_among_first ? rules.first_items[index] : rules.other_items, element);
      path_.pop_back();
      ++index;
    }
    if (rules.contains != nullptr && std::ranges::none_of(array.values(), [&](JsonValue element) {
          return passes(rules.contains, element);
        }))
      report_value(static_cast<const void*>(&rules.contains), array,
                   "must have an element that matches the schema in contains");
    if (rules.wants_unique_items) check_unique(rules, array);
  }

  void check_unique(const Rules& rules, JsonValue array) {
    std::unordered_set<std::string> seen;
    for (std::size_t index = 0; const JsonValue element : array.values()) {
      spend(8 + Assertion::cost_of_canonical_text(element));
      path_.emplace_back(index++);
      if (!seen.insert(Assertion::canonical_text(element)).second)
        report_value(&rules.wants_unique_items, element, "must differ from the elements before it");
      path_.pop_back();
    }
  }

  void check_combinations(const Rules& rules, JsonValue value) {
    if (mode_ == Mode::kFailedTrial) return;
    const auto fits = [&](const Rules* choice) { return passes(choice, value); };
    for (const Rules* part : rules.all_of) check(part, value);
    if (!rules.any_of.empty() && std::ranges::none_of(rules.any_of, fits))
      report_value(&rules.any_of, value, "must match one of the schemas in anyOf");
    // `[]` is both an array and an object, so it may match two.
    if (const auto count = std::ranges::count_if(rules.one_of, fits);
        !rules.one_of.empty() && (count == 0 || (count > 1 && !is_empty_array(value))))
      report_value(&rules.one_of, value,
                   fmt::format("must match exactly one of the schemas in oneOf, not {}", count));
    if (rules.negated != nullptr && fits(rules.negated))
      report_value(static_cast<const void*>(&rules.negated), value, "must not match the schema in not");
    if (rules.condition != nullptr) check(fits(rules.condition) ? rules.if_true : rules.if_false, value);
  }

  void report_value(const void* rule, JsonValue value, std::string_view demand) {
    report(rule, value.span().begin, [&] {
      const std::string_view json =
          value.span().in(record_).substr(0, 4 * format_limits::kLongestQuotedValue);
      return fmt::format("{}, found {}", demand,
                         shortened(without_white_space(json), format_limits::kLongestQuotedValue));
    });
  }

  /// `rule` only tells the rules of one schema apart.
  template <typename Words>
  void report(const void* rule, std::size_t offset, const Words& words) {
    if (mode_ != Mode::kReport) {
      mode_ = Mode::kFailedTrial;
      return;
    }
    Violation violation{.offset = offset, .identity = std::hash<const void*>()(rule)};
    violation.kind = violation.identity;
    std::string field;
    for (const PathStep& step : path_) {
      const auto* key = std::get_if<std::string_view>(&step);
      const std::string name =
          key != nullptr ? std::string(*key) : std::to_string(std::get<std::size_t>(step));
      spend(4 + (name.size() / 16));
      violation.identity = strong_hash(name, violation.identity);
      violation.kind = strong_hash(key != nullptr ? name : "", violation.kind);
      (field += &step == path_.data() ? "" : ".") += shortened(name);
    }
    spend(100);  // For its memory too.
    violation.problem = fmt::format("{} {}", path_.empty() ? "data" : shortened(field, 200), words());
    violations_.push_back(std::move(violation));
  }

  std::string_view record_;
  std::uint64_t steps_left_;
  std::size_t depth_ = 0;
  Mode mode_ = Mode::kReport;
  std::vector<PathStep> path_;
  std::vector<Violation> violations_;
};

}  // namespace

std::vector<Violation> find_violations(const Rules& rules, std::string_view record) {
  const JsonTree tree(record, Dialect::kStored);
  if (const auto data = tree.root().find("data"); data && data->is_container())
    return RulesCheck(record).run(rules, *data);
  // storh reads any other `data` as empty.
  const JsonTree empty("[]", Dialect::kNew);
  return RulesCheck("[]").run(rules, empty.root());
}

}  // namespace storhfs
