#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/json/json_tree.h"

namespace storhfs {

/// The members of an object that count, by key and in order. Of equal keys only the last is here.
class ObjectFields {
 public:
  struct Field {
    std::string_view key;
    TextSpan key_span;
    JsonValue value;
    /// From the previous value, or the brace, up to the key; and from the value up to what comes next.
    TextSpan gap_before;
    TextSpan gap_after;
  };

  ObjectFields() = default;
  /// An array has no fields.
  explicit ObjectFields(JsonValue object);

  [[nodiscard]] const std::vector<Field>& all() const { return fields_; }
  /// Null if there is none.
  [[nodiscard]] const Field* find(std::string_view key) const;
  /// From the last value, or the opening bracket, up to the closing one.
  [[nodiscard]] TextSpan last_gap() const { return last_gap_; }

 private:
  std::vector<Field> fields_;
  std::unordered_map<std::string_view, std::size_t> places_;
  TextSpan last_gap_;
};

}  // namespace storhfs
