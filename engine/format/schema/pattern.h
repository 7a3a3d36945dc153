#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace storhfs {

/// A regular expression of a schema. RE2 matches it in linear time and without recursion; valijson's
/// std::regex overflows the stack on a long string.
class Pattern {
 public:
  /// Throws EBADMSG for one that needs backtracking, or is too large.
  explicit Pattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_found_in(std::string_view subject) const;
  /// How many instructions it has. A search takes at most so many for each byte.
  [[nodiscard]] std::uint64_t size() const;

 private:
  struct Program;

  std::string text_;
  std::shared_ptr<const Program> program_;
};

}  // namespace storhfs
