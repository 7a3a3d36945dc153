#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace storhfs {

struct CodePoint {
  char32_t value;
  std::size_t size;
};

/// The character that `text` starts with. Empty if that is not valid UTF-8.
std::optional<CodePoint> first_code_point(std::string_view text);

/// `text` on one line that is safe for a terminal: control characters, direction marks and invalid UTF-8
/// become backslash escapes.
std::string printable(std::string_view text);

}  // namespace storhfs
