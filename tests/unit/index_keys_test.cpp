#include "engine/documents/index/index_keys.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/format/record_parser.h"
#include "engine/json/php_json.h"
#include "tests/support/dice.h"
#include "tests/support/outside_writer.h"

namespace storhfs::test {
namespace {

Scalar scalar_from(const std::string& json) {
  return parse_record(record_text(nth_id(0), "{\"v\":" + json + "}"), nth_id(0), Dialect::kNew, {{"v"}})
      .at("v")
      .value;
}

TEST(IndexKeys, MatchEveryReferenceRow) {
  REQUIRE_REFERENCE();
  const Names lines = split_lines(read_file(reference_dir() / "index-keys.jsonl"));
  ASSERT_FALSE(lines.empty());
  for (const std::string& line : lines) {
    const auto row = nlohmann::json::parse(line);
    const Scalar value = scalar_from(row.at("json"));
    EXPECT_EQ(encode_json(value), row.at("encoded").get<std::string>()) << line;
    EXPECT_EQ(value_key(value), row.at("value_key").get<std::string>()) << line;
    EXPECT_EQ(range_key(value), row.at("range_key").get<std::string>()) << line;
    EXPECT_THAT(
        line, testing::HasSubstr('"' + compound_key(value_key(value), value_key(std::string("page"))) + '"'));
  }
}

TEST(IndexKeys, FollowTheFormat) {
  EXPECT_EQ(value_key(scalar_from("-42")), "i-m42");
  EXPECT_EQ(value_key(scalar_from("1e17")), "f-1d0Ep17");
  EXPECT_EQ(value_key(scalar_from("\"home\"")), "s-686f6d65");
  EXPECT_EQ(range_key(scalar_from("-1.5")), "n-m0000000000000001d500000");
  EXPECT_EQ(encode_json(scalar_from("0.00001")), "1.0e-5");
}

TEST(IndexKeys, RandomValuesReadBackAndMakeFileNames) {
  Dice dice(5);
  for (int round = 0; round < 3000; ++round) {
    const auto number = std::bit_cast<double>(dice.bits());
    const auto whole = static_cast<std::int64_t>(dice.bits() >> dice.below(64));
    for (const Scalar& value : {Scalar(std::isfinite(number) ? number : 0.0), Scalar(whole),
                                Scalar(std::string(dice.below(120), static_cast<char>(dice.below(128))))}) {
      ASSERT_EQ(scalar_from(encode_json(value)), value) << encode_json(value);
      ASSERT_EQ(value_key(value).find_first_not_of("0123456789abcdefEimps-"), std::string::npos);
      ASSERT_LE(value_key(value).size(), 194);
    }
    const auto left = static_cast<std::int64_t>(dice.below(1'000'000'000'000));
    const auto right = static_cast<std::int64_t>(dice.below(1'000'000));
    ASSERT_EQ(range_key(left) < range_key(right), left < right);
  }
}

}  // namespace
}  // namespace storhfs::test
