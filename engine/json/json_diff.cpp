#include "engine/json/json_diff.h"

#include <algorithm>

#include "engine/json/object_fields.h"

namespace storhfs {
namespace {

class Differ {
 public:
  Differ(std::string_view before, std::string_view after) : before_(before), after_(after) {}

  void compare(JsonValue before, JsonValue after) {
    if (has_fields(before) && has_fields(after)) {
      compare_fields(ObjectFields(before), ObjectFields(after));
    } else if (!same_json(before, after)) {
      changes.push_back({path_, before.span().in(before_), after.span().in(after_)});
    }
  }

  std::vector<FieldChange> changes;

 private:
  void compare_fields(const ObjectFields& before, const ObjectFields& after) {
    for (const ObjectFields::Field& field : before.all()) {
      path_.emplace_back(field.key);
      if (const ObjectFields::Field* other = after.find(field.key)) {
        compare(field.value, other->value);
      } else {
        changes.push_back({path_, field.value.span().in(before_), std::nullopt});
      }
      path_.pop_back();
    }
    for (const ObjectFields::Field& field : after.all()) {
      if (before.find(field.key) != nullptr) continue;
      changes.push_back({path_, std::nullopt, field.value.span().in(after_)});
      changes.back().path.emplace_back(field.key);
    }
  }

  std::string_view before_;
  std::string_view after_;
  FieldPath path_;
};

}  // namespace

bool has_fields(JsonValue value) { return value.is_object() || (value.is_array() && value.values().empty()); }

bool same_json(JsonValue left, JsonValue right, Numbers numbers) {
  if (has_fields(left) && has_fields(right)) {
    const ObjectFields ours(left);
    const ObjectFields theirs(right);
    return ours.all().size() == theirs.all().size() &&
           std::ranges::all_of(ours.all(), [&](const ObjectFields::Field& field) {
             const ObjectFields::Field* other = theirs.find(field.key);
             return other != nullptr && same_json(field.value, other->value, numbers);
           });
  }
  if (left.kind() != right.kind()) return false;
  if (left.is_array()) {
    return std::ranges::equal(left.values(), right.values(),
                              [&](JsonValue one, JsonValue other) { return same_json(one, other, numbers); });
  }
  if (left.kind() == JsonKind::kString) return left.string() == right.string();
  return same_scalar(left.scalar().value_or(nullptr), right.scalar().value_or(nullptr), numbers);
}

std::vector<FieldChange> diff_json(std::string_view before, std::string_view after) {
  const JsonTree old_tree(before, Dialect::kStored);
  const JsonTree new_tree(after, Dialect::kStored);
  Differ differ(before, after);
  differ.compare(old_tree.root(), new_tree.root());
  return std::move(differ.changes);
}

}  // namespace storhfs
