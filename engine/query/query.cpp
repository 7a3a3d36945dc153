#include "engine/query/query.h"

#include <algorithm>

#include "engine/json/number.h"
#include "engine/query/record_reading.h"
#include "engine/util/letter_case.h"
#include "engine/util/text.h"

namespace storhfs {

namespace {

bool is_among(const Scalar& value, const Condition& condition) {
  const auto* text = std::get_if<std::string>(&value);
  const auto has = [&](const Scalar& form) {
    return std::ranges::any_of(condition.operands, [&](const Datum& operand) {
      return same_scalar(form, operand.value, Numbers::kByValue);
    });
  };
  return has(value) ||
         (text != nullptr && condition.accents == Condition::Accents::kComposed && has(composed(*text)));
}

/// Values of two types have no order here: a date that is compared with numbers must not select them all.
std::partial_ordering order_within_type(const Datum& datum, const Datum& operand) {
  const bool same_type = datum.kind == operand.kind && (datum.value.index() == operand.value.index() ||
                                                        (is_number(datum.value) && is_number(operand.value)));
  return same_type ? std::partial_ordering(compare(datum, operand)) : std::partial_ordering::unordered;
}

bool has_element(const Datum& container, const Condition& condition) {
  const auto& json = std::get<std::string>(container.value);
  const JsonTree tree(json, Dialect::kStored, 1);
  return tree.root().is_array() && std::ranges::any_of(tree.root().values(), [&](JsonValue element) {
           const auto scalar = element.scalar();
           return scalar && is_among(*scalar, condition);
         });
}

}  // namespace

Condition Condition::of(std::string field, Operator op, std::vector<Datum> operands) {
  Condition condition{std::move(field), op, std::move(operands)};
  // A range goes by bytes, as storh's order does.
  if (op == Operator::kGt || op == Operator::kGte || op == Operator::kLt || op == Operator::kLte)
    return condition;
  for (Datum& operand : condition.operands) {
    auto* text = std::get_if<std::string>(&operand.value);
    if (text == nullptr || valid_utf8_size(*text) < text->size()) continue;
    if (has_accents(*text)) condition.accents = Accents::kComposed;
    if (has_accents(*text) || op == Operator::kPrefix || op == Operator::kContains) *text = composed(*text);
  }
  return condition;
}

bool Condition::matches(const Datum& datum) const {
  if (datum.kind == Datum::Kind::kCorruptRecord) return false;
  if (datum.kind == Datum::Kind::kMissing)
    return op == Operator::kNeq || op == Operator::kNotIn || op == Operator::kMissing;
  const auto is_operand = [&] { return datum.kind == Datum::Kind::kScalar && is_among(datum.value, *this); };
  const auto* text = datum.kind == Datum::Kind::kScalar ? std::get_if<std::string>(&datum.value) : nullptr;
  const auto part = [&]() -> const std::string& { return std::get<std::string>(operands[0].value); };
  switch (op) {
    case Operator::kEq:
    case Operator::kIn:
      return is_operand();
    case Operator::kNeq:
    case Operator::kNotIn:
      return !is_operand();
    case Operator::kGt:
      return std::is_gt(order_within_type(datum, operands[0]));
    case Operator::kGte:
      return std::is_gteq(order_within_type(datum, operands[0]));
    case Operator::kLt:
      return std::is_lt(order_within_type(datum, operands[0]));
    case Operator::kLte:
      return std::is_lteq(order_within_type(datum, operands[0]));
    case Operator::kPrefix:
      return text != nullptr && composed(*text).starts_with(part());
    case Operator::kContains:
      return text != nullptr && composed(*text).find(part()) != std::string::npos;
    case Operator::kContainsInAnyCase:
      return text != nullptr && contains_folded(*text, part());
    case Operator::kHas:
      return datum.kind == Datum::Kind::kContainer && has_element(datum, *this);
    default:
      return op == Operator::kExists;
  }
}

bool Condition::may_match(Scalar listed) const {
  const auto rounded = float_in(listed);
  const auto is_near = [&](const Datum& operand) { return number_in(operand.value) == rounded; };
  return (rounded && std::ranges::any_of(operands, is_near)) || matches(Datum::of(std::move(listed)));
}

bool Condition::needs_scalar() const {
  return op != Operator::kHas && op != Operator::kExists && !matches({});
}

bool Filter::admits_mtime(WallTime mtime, WallTime now) const {
  const auto time = std::chrono::floor<std::chrono::milliseconds>(mtime.time_since_epoch());
  return std::ranges::all_of(modified_since,
                             [&](const Moment& moment) { return moment.is_reached_by(time, now); });
}

bool Filter::admits(const RecordId& id, WallTime now) const {
  const auto has_passed = [&](const Moment& moment) { return moment.is_reached_by(id.created(), now); };
  return id > after && std::ranges::all_of(since, has_passed) && std::ranges::none_of(until, has_passed) &&
         std::ranges::all_of(conditions, [&](const Condition& condition) {
           return condition.field != kIdField || condition.matches(Datum::of(id.text()));
         });
}

std::vector<std::string> Filter::fields() const {
  std::vector<std::string> names;
  for (const Condition& condition : conditions) {
    if (condition.field != kIdField && std::ranges::count(names, condition.field) == 0)
      names.push_back(condition.field);
  }
  return names;
}

bool Filter::admits(std::span<const std::string> fields, std::span<const Datum> data) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return condition.field == kIdField ||
           condition.matches(
               data[static_cast<std::size_t>(std::ranges::find(fields, condition.field) - fields.begin())]);
  });
}

void Query::add_limit(std::uint64_t count, bool from_end) {
  stages.back().limit = {count, from_end, order};
  stages.emplace_back();
}

bool Query::reads_records() const {
  return std::ranges::any_of(stages, [](const Stage& stage) {
    return !stage.filter.fields().empty() || (stage.limit && stage.limit->order != kIdField);
  });
}

bool Query::selects_all() const {
  const Filter& only = stages.front().filter;
  return !has_limit() && only.conditions.empty() && !only.after && only.since.empty() && only.until.empty() &&
         !needs_mtimes();
}

bool Query::needs_mtimes() const {
  return std::ranges::any_of(stages, [](const Stage& stage) { return !stage.filter.modified_since.empty(); });
}

bool Query::loses_records_with_time() const {
  return std::ranges::any_of(stages, [](const Stage& stage) {
    return std::ranges::any_of(stage.filter.since, &Moment::is_ago) ||
           std::ranges::any_of(stage.filter.modified_since, &Moment::is_ago);
  });
}

bool Query::admits_mtime(WallTime mtime, WallTime now) const {
  return std::ranges::all_of(stages,
                             [&](const Stage& stage) { return stage.filter.admits_mtime(mtime, now); });
}

bool Query::admits(const RecordId& id, std::string_view text, WallTime now) const {
  return std::ranges::all_of(stages, [&](const Stage& stage) {
    const auto fields = stage.filter.fields();
    return stage.filter.admits(id, now) &&
           (fields.empty() || stage.filter.admits(fields, read_data(text, id, fields)));
  });
}

}  // namespace storhfs
