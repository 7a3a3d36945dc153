#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "engine/json/json_tree.h"

namespace storhfs {

/// One keyword that judges a value by itself, such as `type` or `minimum`.
class Assertion {
 public:
  /// What a keyword looks at.
  enum class Subject : std::uint8_t { kType, kWholeValue, kNumber, kString, kElements, kKeys };
  enum class Bound : std::uint8_t { kNone, kAtLeast, kAtMost, kMoreThan, kLessThan };

  static bool is_keyword(std::string_view keyword);

  /// `spelling` is the operand's text. Throws EBADMSG if the keyword cannot have this operand.
  Assertion(std::string_view keyword, JsonValue operand, std::string_view spelling);

  /// `[]` is judged as an array, or as an object, or as both.
  struct EmptyArray {
    bool is_array = true;
    bool is_object = true;
  };
  [[nodiscard]] bool holds_for(JsonValue value, EmptyArray reading) const;
  /// In steps, each of which takes about as long as the check of a number.
  [[nodiscard]] std::uint64_t cost_of(JsonValue value) const;
  /// "must be a number".
  [[nodiscard]] const std::string& demand() const { return demand_; }

  /// Equal for values that JSON Schema takes for equal.
  static std::string canonical_text(JsonValue value);
  static std::uint64_t cost_of_canonical_text(JsonValue value);

 private:
  [[nodiscard]] bool has_type_of(JsonValue value) const;
  [[nodiscard]] bool is_within_bound(const Scalar& number) const;

  Subject subject_;
  Bound bound_;
  Scalar limit_;
  /// A bit for each of the types.
  unsigned types_ = 0;
  /// As canonical_text() has them.
  std::unordered_set<std::string> values_;
  std::string demand_;
};

}  // namespace storhfs
