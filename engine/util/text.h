#pragma once

#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace storhfs {

struct CodePoint {
  char32_t value;
  std::size_t size;
};

/// The character that `text` starts with. Empty if that is not valid UTF-8.
std::optional<CodePoint> first_code_point(std::string_view text);

/// How many bytes at the start of `text` are valid UTF-8.
std::size_t valid_utf8_size(std::string_view text);

/// `text` on one line that is safe for a terminal: control characters, direction marks and invalid UTF-8
/// become backslash escapes.
std::string printable(std::string_view text);

std::string to_hex(std::string_view bytes);
/// The pieces between separators; none for empty text.
std::vector<std::string_view> split(std::string_view text, char separator);
/// At most about `size` bytes of `text`, with "…" if some were cut.
std::string shortened(std::string_view text, std::size_t size = 80);

/// Whether one wrong, missing or added letter, or two swapped ones, turn one word into the other.
bool is_typo_of(std::string_view typed, std::string_view meant);

/// In single quotes, unless a shell takes it as it is.
std::string shell_word(std::string_view text);

/// "1 record", "2 records".
std::string counted(std::uint64_t count, std::string_view noun);

/// Empty unless all of `text` is a decimal number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

inline std::optional<std::uint64_t> parse_count(std::string_view text) {
  return parse_number<std::uint64_t>(text);
}

}  // namespace storhfs
