#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace storhfs {

/// A regular expression of a schema. Thread-safe.
///
/// PCRE2 takes what ECMA-262 has, and lets us count the work that it really does, which is little for real
/// patterns. RE2 takes less, and can only be charged for its worst case. But that is linear, so RE2 decides
/// where backtracking would take longer.
class Pattern {
 public:
  /// Throws EBADMSG for one that is wrong, has a backreference, or is too large.
  explicit Pattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Takes its work off `steps_left`. Empty if they are not enough.
  [[nodiscard]] std::optional<bool> is_found_in(std::string_view subject, std::uint64_t& steps_left) const;
  /// How many instructions it has for RE2, which its memory goes with.
  [[nodiscard]] std::uint64_t size() const;

 private:
  class Backtracking;
  struct Programs;

  std::string text_;
  std::shared_ptr<const Programs> programs_;
};

}  // namespace storhfs
