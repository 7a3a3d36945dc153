#include "engine/json/number.h"

#include <gtest/gtest.h>

#include <array>

#include "engine/json/jsonc.h"

namespace storhfs::test {
namespace {

Scalar number_of(std::string_view spelling) { return parse_scalar(spelling).value_or(nullptr); }

TEST(Numbers, HaveOneExactOrder) {
  // Those in one row are equal.
  const std::vector<std::vector<std::string_view>> rising = {
      {"-12345678901234567892"},
      {"-12345678901234567891", "-1234567890123456789.1e1"},
      {"-9223372036854775808", "-9223372036854775808.0"},
      {"-1e-400"},
      {"0", "-0.0", "0e999", "0.00000000000000000000"},
      {"1e-400", "10E-401"},
      {"4.9e-324"},
      {"5e-324"},
      {"0.1", "0.10000000000000000000"},
      {"0.10000000000000001"},
      {"35", "35.0", "3.5e+1"},
      {"9007199254740992", "9007199254740992.0"},
      {"9007199254740992.5"},
      {"9007199254740993", "9007199254740993.0"},
      {"9223372036854775807"},
      {"9223372036854775808"},
      {"1e20", "100000000000000000000"}};
  for (std::size_t one = 0; one < rising.size(); ++one) {
    for (std::size_t other = 0; other < rising.size(); ++other) {
      for (const std::string_view left : rising[one]) {
        const Scalar right = number_of(rising[other].back());
        EXPECT_TRUE(compare_numbers(number_of(left), right) == (one <=> other)) << left << ", " << other;
        EXPECT_EQ(canonical_number(number_of(left)) == canonical_number(right), one == other) << left;
      }
    }
  }
}

TEST(Numbers, ALongOneIsFoundWhereverItStands) {
  for (std::size_t offset = 0; offset < 40; ++offset) {
    const auto has_long = [&](const std::string& json) {
      return may_have_long_number(std::string(offset, ' ') + json);
    };
    for (const char* json :
         {"[9007199254740993.0]", "9223372036854775808", "[1,1e-400]", R"({"e":4.9E-324})"})
      EXPECT_TRUE(has_long(json)) << json;
    EXPECT_FALSE(
        has_long(R"(["019b76de-7000-7000-8000-000000000001",0.30000000000000004,9223372036854775807,1e-7])"));
  }
}

TEST(Numbers, MultiplesAreExact) {
  for (const auto& [number, divisor] :
       std::vector<std::array<std::string_view, 2>>{{"19.99", "0.01"},
                                                    {"1e308", "0.0625"},
                                                    {"0", "7"},
                                                    {"-24691357802469135782", "12345678901234567891"}})
    EXPECT_TRUE(is_multiple(number_of(number), number_of(divisor))) << number;
  for (const auto& [number, divisor] : std::vector<std::array<std::string_view, 2>>{
           {"19.991", "0.01"}, {"1e308", "3"}, {"12345678901234567891", "2"}, {"1e-400", "1"}})
    EXPECT_FALSE(is_multiple(number_of(number), number_of(divisor))) << number;
}

}  // namespace
}  // namespace storhfs::test
