#include "engine/documents/index/index_keys.h"

#include <fmt/format.h>

#include <charconv>
#include "engine/json/number.h"
#include "engine/json/php_json.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

std::string with_letters_for_signs(std::string number) {
  for (char& letter : number) {
    if (const auto sign = std::string_view("-.+").find(letter); sign != std::string_view::npos) {
      letter = std::string_view("mdp")[sign];
    }
  }
  return number;
}

std::string float_range_key(double number) {
  return "n-" + with_letters_for_signs(fmt::format("{:024.6f}", number == 0 ? 0.0 : number));
}

}  // namespace

std::string value_key(const Scalar& value) {
  constexpr std::size_t kLongestSpelledOut = 96;
  if (const auto* text = std::get_if<std::string>(&value)) {
    return "s-" + (text->size() <= kLongestSpelledOut ? to_hex(*text) : xxh128_hex(*text));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return "i-" + with_letters_for_signs(std::to_string(*integer));
  if (const auto number = float_in(value))
    return "f-" + with_letters_for_signs(php_float(*number, true, 'E'));
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "b-1" : "b-0";
  return "n";
}

std::string range_key(const Scalar& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return "s-" + to_hex(*text);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return *integer >= 0 ? fmt::format("n-{:017}d000000", *integer)
                         : float_range_key(static_cast<double>(*integer));
  }
  if (const auto number = float_in(value)) return float_range_key(*number);
  return std::holds_alternative<bool>(value) ? value_key(value) : "z-n";
}

std::string compound_key(const std::string& left_value_key, const std::string& right_value_key) {
  return "c-" + xxh128_hex(left_value_key + '\0' + right_value_key);
}

std::optional<Scalar> value_of_key(std::string_view key) {
  constexpr std::size_t kHashDigits = 32;
  const std::string_view digits = key.substr(std::min<std::size_t>(2, key.size()));
  Scalar value;
  if (key.starts_with("s-") && digits.size() != kHashDigits) {
    std::string text;
    for (std::size_t at = 0; at + 2 <= digits.size(); at += 2) {
      unsigned char byte = 0;
      std::from_chars(digits.begin() + at, digits.begin() + at + 2, byte, 16);
      text += static_cast<char>(byte);
    }
    value = std::move(text);
  } else if (std::int64_t number = 0;
             std::from_chars(digits.begin(), digits.end(), number).ec == std::errc()) {
    value = number;
  }
  if (value_key(value) != key) return std::nullopt;
  return value;
}

}  // namespace storhfs
