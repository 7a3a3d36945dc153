#include "engine/json/json_merge.h"

#include <algorithm>
#include <array>
#include <list>
#include <unordered_map>

#include "engine/json/json_tokens.h"
#include "engine/json/object_fields.h"

namespace storhfs {
namespace {

/// One thing as each of the three texts has it.
template <typename Thing>
struct ThreeWays {
  Thing base;
  Thing edited;
  Thing current;
};

using Piece = std::optional<std::string_view>;
using MergeField = const ObjectFields::Field*;

/// The edit's piece if it has changed, and otherwise the current one.
std::string_view merged_piece(const ThreeWays<Piece>& pieces) {
  if (!pieces.current || (pieces.edited && pieces.edited != pieces.base)) return pieces.edited.value_or("");
  return *pieces.current;
}

std::string_view after_comma(std::string_view gap) { return gap.substr(find_comma(gap) + 1); }
std::string_view before_comma(std::string_view gap) { return gap.substr(0, find_comma(gap)); }

std::vector<std::string_view> keys_shared(const ObjectFields& fields, const ObjectFields& other) {
  std::vector<std::string_view> keys;
  for (const ObjectFields::Field& field : fields.all()) {
    if (other.find(field.key) != nullptr) keys.push_back(field.key);
  }
  return keys;
}

/// All keys of both sides: in the current order, unless the edit has changed the order. A key that only the
/// other side has goes after the key that it follows there.
std::list<std::string_view> merged_order(const ThreeWays<ObjectFields>& objects) {
  const bool reordered =
      keys_shared(objects.edited, objects.base) != keys_shared(objects.base, objects.edited);
  std::list<std::string_view> keys;
  std::unordered_map<std::string_view, std::list<std::string_view>::iterator> places;
  for (const ObjectFields* side : reordered ? std::array{&objects.edited, &objects.current}
                                            : std::array{&objects.current, &objects.edited}) {
    auto next = keys.begin();
    for (const ObjectFields::Field& field : side->all()) {
      const auto [place, is_new] = places.try_emplace(field.key);
      if (is_new) place->second = keys.insert(next, field.key);
      next = std::next(place->second);
    }
  }
  return keys;
}

class Merger {
 public:
  Merger(const ThreeWays<std::string_view>& texts, const ChosenSides& chosen)
      : texts_(texts), chosen_(chosen) {}

  MergedJson merge(const ThreeWays<JsonValue>& roots) {
    merged_.text = merged_piece({texts_.base.substr(0, roots.base.span().begin),
                                 texts_.edited.substr(0, roots.edited.span().begin),
                                 texts_.current.substr(0, roots.current.span().begin)});
    add_value(roots.base, roots.edited, roots.current);
    merged_.text += merged_piece({texts_.base.substr(roots.base.span().end),
                                  texts_.edited.substr(roots.edited.span().end),
                                  texts_.current.substr(roots.current.span().end)});
    return std::move(merged_);
  }

 private:
  void add_value(std::optional<JsonValue> base, JsonValue edited, JsonValue current) {
    const Piece base_text = base ? Piece(base->span().in(texts_.base)) : std::nullopt;
    const std::string_view edited_text = edited.span().in(texts_.edited);
    const std::string_view current_text = current.span().in(texts_.current);
    const auto choice = chosen_.lower_bound(path_);
    if (choice != chosen_.end() && choice->first == path_) {
      merged_.text += choice->second == MergeSide::kEdited ? edited_text : current_text;
    } else if (choice != chosen_.end() && std::ranges::mismatch(path_, choice->first).in1 == path_.end()) {
      add_object(base && has_fields(*base) ? base : std::nullopt, edited, current);
    } else if (edited_text == base_text || current_text == base_text || edited_text == current_text) {
      merged_.text += merged_piece({base_text, edited_text, current_text});
    } else if (has_fields(edited) && has_fields(current) && (!base || has_fields(*base))) {
      add_object(base, edited, current);
    } else if (base && same_json(*base, current)) {
      merged_.text += edited_text;
    } else if (base && same_json(*base, edited, Numbers::kByValue)) {
      // A number that a tool has only spelt anew must not win against a real change.
      merged_.text += current_text;
    } else {
      if (!same_json(edited, current)) merged_.overlaps.push_back(path_);
      merged_.text += edited_text;
    }
  }

  /// Whether a field that one side or both have is in the result.
  bool stays(const ThreeWays<MergeField>& field) {
    if (const auto choice = chosen_.find(path_); choice != chosen_.end())
      return (choice->second == MergeSide::kEdited ? field.edited : field.current) != nullptr;
    if (field.base == nullptr || (field.edited != nullptr && field.current != nullptr)) return true;
    const bool changed_too = field.edited != nullptr
                                 ? !same_json(field.base->value, field.edited->value, Numbers::kByValue)
                                 : !same_json(field.base->value, field.current->value);
    if (changed_too) merged_.overlaps.push_back(path_);
    return changed_too && field.edited != nullptr;
  }

  template <typename Cut>
  [[nodiscard]] std::string_view piece_of(const ThreeWays<MergeField>& field, const Cut& cut) const {
    const auto in = [&](MergeField one, std::string_view text) {
      return one != nullptr ? Piece(cut(*one, text)) : std::nullopt;
    };
    return merged_piece(
        {in(field.base, texts_.base), in(field.edited, texts_.edited), in(field.current, texts_.current)});
  }

  /// Returns what goes between the value and the comma after it.
  std::string_view add_field(const ThreeWays<MergeField>& field) {
    using Field = ObjectFields::Field;
    merged_.text += piece_of(
        field, [](const Field& one, std::string_view text) { return after_comma(one.gap_before.in(text)); });
    merged_.text += piece_of(field, [](const Field& one, std::string_view text) {
      return TextSpan{one.key_span.begin, one.value.span().begin}.in(text);
    });
    if (field.edited != nullptr && field.current != nullptr) {
      add_value(field.base != nullptr ? std::optional(field.base->value) : std::nullopt, field.edited->value,
                field.current->value);
    } else {
      merged_.text +=
          piece_of(field, [](const Field& one, std::string_view text) { return one.value.span().in(text); });
    }
    return piece_of(
        field, [](const Field& one, std::string_view text) { return before_comma(one.gap_after.in(text)); });
  }

  void add_object(std::optional<JsonValue> base, JsonValue edited, JsonValue current) {
    const ThreeWays<ObjectFields> objects{base ? ObjectFields(*base) : ObjectFields(), ObjectFields(edited),
                                          ObjectFields(current)};
    const std::size_t start = merged_.text.size();
    merged_.text += '{';
    Piece last_gap;
    for (const std::string_view key : merged_order(objects)) {
      const ThreeWays<MergeField> field{objects.base.find(key), objects.edited.find(key),
                                        objects.current.find(key)};
      path_.emplace_back(key);
      if (stays(field)) {
        if (last_gap) (merged_.text += *last_gap) += ',';
        last_gap = add_field(field);
      }
      path_.pop_back();
    }
    const std::string_view end = merged_piece(
        {base ? Piece(objects.base.last_gap().in(texts_.base)) : std::nullopt,
         objects.edited.last_gap().in(texts_.edited), objects.current.last_gap().in(texts_.current)});
    // A trailing comma needs a field before it.
    merged_.text += last_gap ? end : after_comma(end);
    const bool stays_array = !last_gap && (current.is_array() || edited.is_array());
    if (stays_array) merged_.text[start] = '[';
    merged_.text += stays_array ? ']' : '}';
  }

  ThreeWays<std::string_view> texts_;
  const ChosenSides& chosen_;
  FieldPath path_;
  MergedJson merged_;
};

}  // namespace

MergedJson merge_json(std::string_view base, std::string_view edited, std::string_view current,
                      const ChosenSides& chosen) {
  if (edited == base && chosen.empty()) return {std::string(current), {}};
  if (current == base && chosen.empty()) return {std::string(edited), {}};
  const JsonTree base_tree(base, Dialect::kStored);
  const JsonTree edited_tree(edited, Dialect::kStored);
  const JsonTree current_tree(current, Dialect::kStored);
  return Merger({base, edited, current}, chosen)
      .merge({base_tree.root(), edited_tree.root(), current_tree.root()});
}

}  // namespace storhfs
