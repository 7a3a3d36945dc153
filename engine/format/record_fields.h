#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/json/json_path.h"

namespace storhfs {

/// The field that stands for the record's id, whatever `data` has under that name.
inline constexpr std::string_view kIdField = "id";

/// One field of a record file, by a name such as `address.city`. It keeps a view of the text.
class RecordField {
 public:
  /// Throws ContentError if the text is no JSONC.
  RecordField(std::string_view record, std::string_view name);

  /// From the top of the file, so it starts with "data".
  [[nodiscard]] const JsonPath& path() const { return path_; }
  /// Empty if the record lacks the field.
  [[nodiscard]] std::optional<JsonValue> value() const { return value_at(tree_.root(), path_); }
  /// The value as the record spells it; empty if the record lacks the field.
  [[nodiscard]] std::string_view json() const;

  // Both return the record, in which no other byte has changed.
  /// A value that the field has already keeps its spelling. Throws EBADMSG if a value is in the way.
  [[nodiscard]] std::string set(std::string_view json) const;
  [[nodiscard]] std::string unset() const;

 private:
  std::string_view record_;
  JsonTree tree_;
  JsonPath path_;
};

/// What a person means by a value: JSON if `text` parses as that, and otherwise a string. `text` is UTF-8.
std::string json_or_string(std::string_view text);

}  // namespace storhfs
