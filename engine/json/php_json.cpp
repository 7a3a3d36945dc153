#include "engine/json/php_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/json/number.h"

namespace storhfs {

std::string quote_json(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  const auto is_plain = [](unsigned char byte) {
    return byte >= 0x20 && byte != '"' && byte != '\\' && byte != 0xe2;
  };
  std::string quoted;
  quoted.reserve(text.size() + 2);
  quoted += '"';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view plain(text.begin() + at,
                                 std::find_if_not(text.begin() + at, text.end(), is_plain));
    quoted += plain;
    at += plain.size();
    if (at == text.size()) break;
    const char byte = text[at];
    if (const auto special = kSpecial.find(byte); special != std::string_view::npos) {
      quoted += {'\\', kLetters[special]};
    } else if (static_cast<unsigned char>(byte) < 0x20) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else if (const auto next = text.substr(at, 3); next == "\u2028" || next == "\u2029") {
      quoted += next == "\u2028" ? "\\u2028" : "\\u2029";
      at += 2;
    } else {
      quoted += byte;
    }
  }
  quoted += '"';
  return quoted;
}

std::string php_float(double number, bool all_digits, char exponent_mark) {
  constexpr int kDigits = 17;
  std::array<char, 32> buffer{};
  const double size = std::fabs(number);
  char* const end =
      (all_digits
           ? std::to_chars(buffer.begin(), buffer.end(), size, std::chars_format::scientific, kDigits - 1)
           : std::to_chars(buffer.begin(), buffer.end(), size, std::chars_format::scientific))
          .ptr;
  std::string digits(buffer.begin(), end);
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  digits.resize(digits.find('e'));
  std::erase(digits, '.');
  while (digits.size() > 1 && digits.back() == '0') digits.pop_back();

  const std::string sign = std::signbit(number) ? "-" : "";
  if (exponent < -4 || exponent >= kDigits) {
    return fmt::format("{}{}.{}{}{:+}", sign, digits[0], digits.size() > 1 ? digits.substr(1) : "0",
                       exponent_mark, exponent);
  }
  if (exponent < 0) return sign + "0." + std::string(static_cast<std::size_t>(-exponent - 1), '0') + digits;
  const auto whole = static_cast<std::size_t>(exponent) + 1;
  if (digits.size() > whole) return sign + digits.insert(whole, ".");
  return sign + digits + std::string(whole - digits.size(), '0');
}

std::string encode_json(const Scalar& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return quote_json(*text);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  const auto number = float_in(value);
  if (!number) return "null";
  const std::string text = php_float(*number, false, 'e');
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string exact_json(const Scalar& value) {
  const auto* exact = std::get_if<LongNumber>(&value);
  return exact != nullptr ? exact->spelling : encode_json(value);
}

}  // namespace storhfs
