#include "engine/format/record_id.h"

#include <gmock/gmock.h>

#include "tests/support/dice.h"
#include "tests/support/outside_writer.h"

namespace storhfs::test {
namespace {

std::string random_id_text(Dice& dice) {
  const std::string_view digits = "0123456789abcdefABCDEF";
  const std::string_view variants = "89abAB";
  std::string text = "00000000-0000-7000-8000-000000000000";
  for (char& letter : text) {
    if (letter == '8') {
      letter = dice.pick(variants);
    } else if (letter == '0' && dice.one_in(6)) {
      letter = dice.pick(digits);
    }
  }
  return text;
}

TEST(RecordId, KeepsTextOrderAndBucketInEitherCase) {
  Dice dice(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string left = random_id_text(dice);
    const std::string right = random_id_text(dice);
    ASSERT_EQ(id_from(left).text(), left);
    ASSERT_EQ(id_from(left).bucket().name(), left.substr(24, 2));
    ASSERT_EQ(id_from(left) < id_from(right), left < right) << left << " " << right;
  }
}

TEST(RecordId, RefusesWhatStorhRefuses) {
  for (const char* text : {"", "018bcfe5-6800-4000-8000-2d5dba6274da", "018bcfe5-6800-7000-c000-2d5dba6274da",
                           "018bcfe5-6800-7000-8000-2d5dba6274dg", "018bcfe5_6800-7000-8000-2d5dba6274da",
                           "018bcfe5-6800-7000-8000-2d5dba6274da0", "018bcfe5-6800-7000-8000-../../etc/pw"}) {
    EXPECT_FALSE(RecordId::parse(text)) << text;
  }
}

TEST(RecordId, IsReadFromExactlyItsFileName) {
  const std::string text = "018bcfe5-6800-7000-8000-2d5dba6274da";
  EXPECT_EQ(RecordId::from_file_name(text + ".jsonc"), id_from(text));
  for (const std::string& name :
       {text, text + ".json", text + ".JSONC", text + ".jsonc~", ".#" + text + ".jsonc"}) {
    EXPECT_FALSE(RecordId::from_file_name(name)) << name;
  }
}

TEST(RecordId, StartsWithItsCreationTime) {
  const WallTime created(std::chrono::milliseconds(0x018bcfe56800));
  EXPECT_EQ(RecordId::make(created, ~0ULL, ~0ULL).text(), "018bcfe5-6800-7fff-bfff-ffffffffffff");
  EXPECT_NE(RecordId::generate(created), RecordId::generate(created));
}

}  // namespace
}  // namespace storhfs::test
