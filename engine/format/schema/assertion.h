#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/json/json_tree.h"

namespace storhfs {

/// One keyword that judges a value by itself, such as `type` or `minimum`. valijson does the judging. The
/// keywords that lead to other schemas are not left to it, because it follows them without any limit.
class Assertion {
 public:
  /// What a keyword looks at. Copying no more than that keeps a check of a large record cheap.
  enum class Subject : std::uint8_t { kType, kWholeValue, kNumber, kString, kElements, kKeys };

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

 private:
  struct Judge;

  std::shared_ptr<const Judge> judge_;
  std::string demand_;
};

}  // namespace storhfs
