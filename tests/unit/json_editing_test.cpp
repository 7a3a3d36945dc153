#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/format/record_fields.h"
#include "engine/json/white_space.h"
#include "engine/util/letter_case.h"
#include "engine/util/text.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

TEST(Indenting, PutsAKeyOnEachLineAndRespellsNothing) {
  EXPECT_EQ(indented(R"({"a":35.0,"b":[1e3,{},[]],"c":"\u00e9 , {",})"),
            "{\n  \"a\": 35.0,\n  \"b\": [\n    1e3,\n    {},\n    []\n  ],\n  \"c\": \"\\u00e9 , {\"\n}\n");
}

TEST(Indenting, KeepsACommentOnItsLine) {
  EXPECT_EQ(indented("// top\n{\"a\":1, // of a\n/* of b */\"b\":/* in */2 // last\n} // end"),
            "// top\n{\n  \"a\": 1, // of a\n  /* of b */\n  \"b\": /* in */ 2 // last\n} // end\n");
}

TEST(Indenting, GivesUpOnTextThatWouldGrowWithoutBounds) {
  std::string deep(500, '[');
  for (int element = 0; element < 70'000; ++element) deep += "0,";
  EXPECT_EQ(indented(deep + std::string(500, ']')), std::nullopt);
}

TEST(WhiteSpace, CountsInsideStringsAndCommentsOnly) {
  EXPECT_TRUE(same_but_for_white_space("{ \"a\" :\r\n1, } // x \n", "{\"a\":1}// x"));
  EXPECT_FALSE(same_but_for_white_space(R"(["a b"])", R"(["ab"])"));
  EXPECT_FALSE(same_but_for_white_space("[1.0]", "[1.00]"));
  EXPECT_FALSE(same_but_for_white_space("[1]", "[1] // x"));
  EXPECT_FALSE(has_comments(R"(["// /* */"])"));
}

std::string with_field(const std::string& data, const std::string& field, const std::string& json) {
  const std::string record = R"({"data":)" + data + "}";
  const std::string changed =
      json.empty() ? RecordField(record, field).unset() : RecordField(record, field).set(json);
  return changed.substr(8, changed.size() - 9);
}

TEST(SettingAField, ChangesNoOtherByte) {
  EXPECT_EQ(with_field(R"({"p": 35.0 /*c*/ ,"a":1})", "a", "2"), R"({"p": 35.0 /*c*/ ,"a":2})");
  EXPECT_EQ(with_field(R"({"i":[{"s":1},{"s":2}]})", "i.1.s", "3"), R"({"i":[{"s":1},{"s":3}]})");
  EXPECT_EQ(with_field(R"({"a":1,"a":2})", "a", "3"), R"({"a":1,"a":3})");
  EXPECT_EQ(with_field(R"({"a":"\u00e9"})", "a", R"("é")"), R"({"a":"\u00e9"})");
  EXPECT_EQ(with_field(R"({"a":35.0})", "a", "35"), R"({"a":35})");
}

TEST(SettingAField, AddsItAsItsNeighboursAre) {
  EXPECT_EQ(with_field(R"({"a":1})", "b.c", "2"), R"({"a":1,"b":{"c":2}})");
  EXPECT_EQ(with_field("{\n  \"a\":1\n}", "b", "2"), "{\n  \"a\":1,\n  \"b\":2\n}");
  EXPECT_EQ(with_field("{\n  \"a\":1 // of a\n}", "b", "2"), "{\n  \"a\":1, // of a\n  \"b\":2\n}");
  EXPECT_EQ(with_field("[]", "a", "1"), R"({"a":1})");
  EXPECT_EQ(with_field(R"({"a":null})", "a.b", "1"), R"({"a":{"b":1}})");
  EXPECT_EQ(with_field(R"({"a":[1]})", "a.1", "2"), R"({"a":[1,2]})");
}

TEST(SettingAField, PrefersAKeyOfExactlyThatName) {
  EXPECT_EQ(with_field(R"({"a":{"b":1},"a.b":2})", "a.b", "3"), R"({"a":{"b":1},"a.b":3})");
}

TEST(SettingAField, NeverReplacesAValueInTheWay) {
  for (const char* data : {R"({"a":"text"})", R"({"a":[1]})"}) {
    EXPECT_EQ(errno_of([&] { with_field(data, "a.b", "1"); }), EBADMSG) << data;
    EXPECT_EQ(errno_of([&] { with_field(data, "a.5", "1"); }), EBADMSG) << data;
  }
}

TEST(UnsettingAField, TakesOneCommaAndKeepsComments) {
  EXPECT_EQ(with_field(R"({"a":1,"b":2,"c":3})", "b", ""), R"({"a":1,"c":3})");
  EXPECT_EQ(with_field("{\n  \"a\":1, // of a\n  \"b\":2\n}", "b", ""), "{\n  \"a\":1 // of a\n}");
  EXPECT_EQ(with_field(R"({"a":[1,2]})", "a.0", ""), R"({"a":[2]})");
  EXPECT_EQ(with_field(R"({"a":1,"b":0,"a":2})", "a", ""), R"({"b":0})");
  EXPECT_EQ(with_field(R"({"a":1,/*keep*/"b":2,"a":3})", "a", ""), R"({/*keep*/"b":2})");
  EXPECT_EQ(with_field(R"({"b":0,"a":1/*keep*/,"a":2})", "a", ""), R"({"b":0/*keep*/})");
  EXPECT_EQ(with_field(R"({"a":1})", "x.y", ""), R"({"a":1})");
}

TEST(AValueOnTheCommandLine, IsJsonIfItParses) {
  EXPECT_EQ(json_or_string("35.0"), "35.0");
  EXPECT_EQ(json_or_string(R"( {"a": [1]} )"), R"({"a":[1]})");
  for (const std::string text : {"007", "", "True", "1e999", "http://a", "1 // x"})
    EXPECT_EQ(json_or_string(text), '"' + text + '"');
}

TEST(LetterCase, IsFoldedWhereverTheLetterStands) {
  for (std::size_t before = 0; before < 20; ++before) {
    const std::string start(before, 'Z');
    const std::string folded(before, 'z');
    EXPECT_EQ(case_folded(fmt::format("{0}@AÉ[ Straße E\xcc\x81 ΣΟΦΟΣ`{{{0}", start)),
              fmt::format("{0}@aé[ strasse é σοφοσ`{{{0}", folded));
    EXPECT_EQ(case_folded(start + "E\xcc\x81"), folded + "é");
  }
  EXPECT_EQ(errno_of([] { case_folded("\xff"); }), EILSEQ);
}

TEST(Typos, AreOneSlipAway) {
  for (const char* typed : {"nmae", "nam", "names", "Name"}) EXPECT_TRUE(is_typo_of(typed, "name")) << typed;
  for (const char* typed : {"name", "mane", "na", "title"}) EXPECT_FALSE(is_typo_of(typed, "name")) << typed;
}

}  // namespace
}  // namespace storhfs::test
