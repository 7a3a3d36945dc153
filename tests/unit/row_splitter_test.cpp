#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/bulk/import/row_splitter.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// Each row with its position, and then the error, if there is one. The text comes a byte at a time.
std::string rows_in(std::string_view text, std::uint64_t most_bytes = 1000) {
  std::string rows;
  const auto visit = [&](TextPosition start, std::string_view row) {
    rows += fmt::format("{}:{} {}|", start.line, start.column, row);
  };
  try {
    RowSplitter splitter(most_bytes);
    for (; !text.empty(); text.remove_prefix(1)) splitter.add(text.substr(0, 1), visit);
    splitter.finish(visit);
  } catch (const ContentError& error) {
    rows += error.what();
  }
  return rows;
}

TEST(Rows, AreLinesOrIndentedObjectsOrElements) {
  EXPECT_EQ(rows_in("{\"a\":1}\r\n\n// {\n{\"b\":\"}\\\"\"}"), "1:1 {\"a\":1}|4:1 {\"b\":\"}\\\"\"}|");
  EXPECT_EQ(rows_in("{\n \"a\": [\n{}\n]\n}\n{}{}"), "1:1 {\n \"a\": [\n{}\n]\n}|6:1 {}|6:3 {}|");
  EXPECT_EQ(rows_in("[{\"é\":1},/*]*/\n{},]\n[]\n[{}]"), "1:2 {\"é\":1}|2:1 {}|4:2 {}|");
  EXPECT_EQ(rows_in("{}\n\xef\xbb\xbf{}"), "1:1 {}|2:1 {}|");
}

TEST(Rows, ThatAreCutShortDoNotTakeTheNextAlong) {
  EXPECT_EQ(rows_in("{\"a\":1\n{}"), "1:1 {\"a\":1|2:1 {}|");
  EXPECT_THAT(rows_in("{\"a\":\"x\n{}"), testing::StartsWith("1:1 {\"a\":\"x|"));
  EXPECT_THAT(rows_in("{\"a\":1,\n{}\n{}\n{}\n{}\n", 16), testing::StartsWith("1:1 {\"a\":1,\n{}|"));
}

TEST(Rows, KeepWhatFollowsThemOnTheirLine) { EXPECT_EQ(rows_in("{},\n"), "1:1 {},|"); }

TEST(Rows, OfABrokenArrayEndWithAnError) {
  EXPECT_EQ(rows_in("[{},\n"), "1:2 {}|2:1: the file ends before the '[' at 1:1 is closed");
  EXPECT_EQ(rows_in("[{} {}]"), "1:2 {}|1:5: expected ',' or ']' after a row of the array");
  EXPECT_THAT(rows_in("{}\n/* {}"), HasSubstr("ends inside a comment"));
  EXPECT_THAT(rows_in(R"({"a":"too long a row"})", 10), HasSubstr("longer than the limit of 10 bytes"));
}

}  // namespace
}  // namespace storhfs::test
