#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/json/json_tree.h"
#include "engine/json/number.h"

namespace storhfs {

/// The keys that lead from the top of a document to a value. An array is one value, so there are no indexes.
using FieldPath = std::vector<std::string>;

struct FieldChange {
  FieldPath path;
  /// The value as it is spelt in each text. Empty where the field is missing.
  std::optional<std::string_view> before;
  std::optional<std::string_view> after;
};

/// An object, or `[]`, which is how PHP writes an empty one.
bool has_fields(JsonValue value);
/// Spelling, comments and the order of keys do not count. Of equal keys the last counts.
bool same_json(JsonValue left, JsonValue right, Numbers numbers = Numbers::kByType);

/// The fields that differ, in the order of `before` and then of `after`. The result points into the texts.
/// Throws ContentError.
std::vector<FieldChange> diff_json(std::string_view before, std::string_view after);

}  // namespace storhfs
