#include "engine/json/number.h"

#include <fmt/format.h>
#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "engine/util/text.h"

namespace storhfs {
namespace {

/// So many digits survive the way through a float.
constexpr std::size_t kSureDigits = std::numeric_limits<double>::digits10;

/// `sign` × 0.`digits` × 10^`magnitude`, with no 0 at either end of the digits.
struct Decimal {
  int sign = 0;
  std::int64_t magnitude = 0;
  std::string digits;

  static Decimal spelt(std::string_view spelling) {
    const bool is_negative = spelling.starts_with('-');
    spelling.remove_prefix(is_negative ? 1 : 0);
    const std::string_view mantissa = spelling.substr(0, spelling.find_first_of("eE"));
    std::string digits(mantissa);
    std::erase(digits, '.');
    const std::size_t first = digits.find_first_not_of('0');
    if (first == std::string::npos) return {};
    const std::string exponent(spelling.substr(std::min(mantissa.size() + 1, spelling.size())));
    constexpr long long kFarthest = std::numeric_limits<std::int64_t>::max() / 4;
    return {is_negative ? -1 : 1,
            std::ssize(mantissa.substr(0, mantissa.find('.'))) - static_cast<std::int64_t>(first) +
                std::clamp(std::strtoll(exponent.c_str(), nullptr, 10), -kFarthest, kFarthest),
            digits.substr(first, digits.find_last_not_of('0') + 1 - first)};
  }

  static Decimal of(const Scalar& number) {
    if (const auto* integer = std::get_if<std::int64_t>(&number)) return spelt(std::to_string(*integer));
    if (const auto* exact = std::get_if<LongNumber>(&number)) return spelt(exact->spelling);
    const double real = std::get<double>(number);
    // What overflows is above all that does not.
    if (std::isinf(real)) return spelt(real < 0 ? "-1e309" : "1e309");
    return spelt(fmt::to_string(real));
  }

  /// The power of ten that its last digit stands for.
  [[nodiscard]] std::int64_t exponent() const { return magnitude - std::ssize(digits); }

  friend bool operator==(const Decimal&, const Decimal&) = default;
};

bool is_digit_or_point(char byte) { return (byte >= '0' && byte <= '9') || byte == '.'; }
bool may_be_in_number(char byte) {
  return is_digit_or_point(byte) || byte == '-' || byte == '+' || byte == 'e' || byte == 'E';
}

/// As PHP writes most floats.
bool is_shortest_spelling(std::string_view spelling, double number) {
  std::array<char, 32> buffer{};
  const auto [end, error] = std::to_chars(buffer.begin(), buffer.end(), number);
  // A large whole number is written with all its digits, whether they are needed or not.
  return error == std::errc() && std::abs(number) < 0x1p53 &&
         spelling == std::string_view(buffer.begin(), end);
}

/// `word` may be a piece of a string, and no number at all.
bool is_long_number(std::string_view word) {
  double nearest = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), nearest);
  if (end != word.end() || parse_number<std::int64_t>(word)) return false;
  return error != std::errc() || std::holds_alternative<LongNumber>(number_spelt(word, nearest));
}

}  // namespace

Scalar number_spelt(std::string_view spelling, double nearest) {
  const bool is_kept =
      (spelling.size() <= kSureDigits && std::isnormal(nearest)) ||
      (spelling.find_first_of(".eE") != std::string_view::npos &&
       (is_shortest_spelling(spelling, nearest) || Decimal::spelt(spelling) == Decimal::of(nearest)));
  return is_kept ? Scalar(nearest) : LongNumber{std::string(spelling)};
}

bool may_have_long_number(std::string_view json) {
  // Moves `at` to the end of the word.
  const auto is_long_around = [&](std::size_t& at, std::size_t least_size) {
    std::size_t begin = at;
    while (begin > 0 && may_be_in_number(json[begin - 1])) --begin;
    while (at < json.size() && may_be_in_number(json[at])) ++at;
    return at - begin >= least_size && is_long_number(json.substr(begin, at - begin));
  };
  // It has many digits, of which this meets one,
  for (std::size_t at = 0; at < json.size(); at += kSureDigits) {
    if (is_digit_or_point(json[at]) && is_long_around(at, kSureDigits + 1)) return true;
  }
  // or is too close to 0.
  for (std::size_t at = json.find('-', 1); at != std::string_view::npos; at = json.find('-', at + 1)) {
    if ((json[at - 1] == 'e' || json[at - 1] == 'E') && is_long_around(at, 0)) return true;
  }
  return false;
}

bool is_number(const Scalar& value) {
  return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value) ||
         std::holds_alternative<LongNumber>(value);
}

bool is_spelt_as_integer(const Scalar& value) {
  const auto* exact = std::get_if<LongNumber>(&value);
  return exact != nullptr ? exact->spelling.find_first_of(".eE") == std::string::npos
                          : std::holds_alternative<std::int64_t>(value);
}

std::optional<double> float_in(const Scalar& value) {
  if (const auto* exact = std::get_if<LongNumber>(&value))
    return std::strtod(exact->spelling.c_str(), nullptr);
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

std::optional<double> number_in(const Scalar& value) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  return integer != nullptr ? static_cast<double>(*integer) : float_in(value);
}

std::optional<std::int64_t> integer_in(const Scalar& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (!is_number(value)) return std::nullopt;
  const Decimal number = Decimal::of(value);
  if (number.exponent() < 0 || number.magnitude > std::numeric_limits<std::int64_t>::digits10 + 1)
    return std::nullopt;
  return parse_number<std::int64_t>(
      fmt::format("{}0{}{:0<{}}", number.sign < 0 ? "-" : "", number.digits, "", number.exponent()));
}

std::weak_ordering compare_numbers(const Scalar& left, const Scalar& right) {
  if (std::holds_alternative<std::int64_t>(left) && std::holds_alternative<std::int64_t>(right))
    return std::get<std::int64_t>(left) <=> std::get<std::int64_t>(right);
  // Rounding keeps the order, but for making neighbours equal.
  const double near_left = number_in(left).value_or(0);
  const double near_right = number_in(right).value_or(0);
  if (near_left != near_right) return std::weak_order(near_left, near_right);
  const bool is_either_long =
      std::holds_alternative<LongNumber>(left) || std::holds_alternative<LongNumber>(right);
  if (!is_either_long && std::abs(near_left) < 0x1p53) return std::weak_ordering::equivalent;
  const Decimal one = Decimal::of(left);
  const Decimal other = Decimal::of(right);
  if (one.sign != other.sign) return one.sign <=> other.sign;
  const auto size_of = [](const Decimal& number) { return std::tie(number.magnitude, number.digits); };
  return one.sign < 0 ? size_of(other) <=> size_of(one) : size_of(one) <=> size_of(other);
}

std::string canonical_number(const Scalar& number) {
  const Decimal exact = Decimal::of(number);
  return fmt::format("{}0{}e{}", exact.sign < 0 ? "-" : "", exact.digits, exact.exponent());
}

bool is_multiple(const Scalar& number, const Scalar& divisor) {
  const Decimal whole = Decimal::of(number);
  const Decimal part = Decimal::of(divisor);
  if (whole.sign == 0) return true;
  if (whole.exponent() < part.exponent()) return false;
  // Each further 0 adds only a 2 and a 5, and the divisor has fewer than four of them for each digit.
  const auto zeros = std::min(whole.exponent() - part.exponent(), 4 * std::ssize(part.digits));
  return mpz_class(whole.digits + std::string(static_cast<std::size_t>(zeros), '0')) %
             mpz_class(part.digits) ==
         0;
}

bool same_scalar(const Scalar& left, const Scalar& right, Numbers numbers) {
  if (!is_number(left) || !is_number(right)) return left == right;
  const bool same_type =
      std::holds_alternative<std::int64_t>(left) == std::holds_alternative<std::int64_t>(right);
  return (same_type || numbers == Numbers::kByValue) && std::is_eq(compare_numbers(left, right));
}

}  // namespace storhfs
