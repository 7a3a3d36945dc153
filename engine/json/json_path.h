#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/json/json_tree.h"

namespace storhfs {

/// The keys, and the indexes in arrays, that lead to a value.
using JsonPath = std::vector<std::string>;

/// Empty unless `step` is an index as JSON spells it.
std::optional<std::size_t> index_named(std::string_view step);

/// The member with this key, or the element with this index.
std::optional<JsonValue> child_of(JsonValue parent, std::string_view step);
std::optional<JsonValue> value_at(JsonValue top, std::span<const std::string> path);

/// Takes a name such as `items.0.sku` apart. A key that is spelt like all that is left of the name wins.
JsonPath path_named(std::optional<JsonValue> top, std::string_view name);

/// A value, or its key, apart from how the text is laid out.
struct JsonPlace {
  enum class Part : std::uint8_t { kValue, kKey };

  JsonPath path;
  Part part = Part::kValue;

  /// The innermost that has this byte.
  static JsonPlace of(JsonValue top, std::size_t offset);
  /// Where it begins. If it is missing, where the nearest value above it begins.
  [[nodiscard]] std::size_t offset_in(JsonValue top) const;
};

}  // namespace storhfs
