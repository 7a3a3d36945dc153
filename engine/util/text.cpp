#include "engine/util/text.h"

#include <fmt/format.h>
#include <algorithm>

#include <array>
#include <bit>
#include <cctype>
#include <cstdint>

namespace storhfs {
namespace {

bool steers_the_display(char32_t value) {
  return (value >= 0x80 && value < 0xa0) || (value >= 0x2028 && value <= 0x202e) ||
         (value >= 0x2066 && value <= 0x2069);
}

}  // namespace

std::optional<CodePoint> first_code_point(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return CodePoint{lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  char32_t value = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xc0U) != 0x80U) return std::nullopt;
    value = value << 6U | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  if (value < kLeast[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000)) return std::nullopt;
  return CodePoint{value, size};
}

std::size_t valid_utf8_size(std::string_view text) {
  std::size_t size = 0;
  while (const auto point = first_code_point(text.substr(size))) size += point->size;
  return size;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto point = first_code_point(text);
    const std::size_t size = point ? point->size : 1;
    if (text[0] == '\n') {
      shown += "\\n";
    } else if (!point || point->value < 0x20 || point->value == 0x7f) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (steers_the_display(point->value)) {
      shown += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(point->value));
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const char byte : bytes) {
    hex += kHexDigits[static_cast<unsigned char>(byte) >> 4U];
    hex += kHexDigits[static_cast<unsigned char>(byte) & 15U];
  }
  return hex;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

std::string shortened(std::string_view text, std::size_t size) {
  if (text.size() <= size) return std::string(text);
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80U) --size;
  return std::string(text.substr(0, size)) + "…";
}

bool is_typo_of(std::string_view typed, std::string_view meant) {
  constexpr std::size_t kShortest = 3;
  if (typed == meant || std::min(typed.size(), meant.size()) < kShortest) return false;
  while (!typed.empty() && !meant.empty() && typed.front() == meant.front()) {
    typed.remove_prefix(1);
    meant.remove_prefix(1);
  }
  while (!typed.empty() && !meant.empty() && typed.back() == meant.back()) {
    typed.remove_suffix(1);
    meant.remove_suffix(1);
  }
  return (typed.size() <= 1 && meant.size() <= 1) ||
         (typed.size() == 2 && meant.size() == 2 && typed[0] == meant[1] && typed[1] == meant[0]);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '.' || byte == '-';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char byte : text)
    word += byte == '\'' ? std::string_view(R"('\'')") : std::string_view(&byte, 1);
  return word + '\'';
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace storhfs
