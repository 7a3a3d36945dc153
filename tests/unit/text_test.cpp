#include "engine/util/text.h"

#include <gmock/gmock.h>

#include "engine/util/error.h"
#include "tests/support/files.h"
#include "tests/support/memory_log.h"

namespace storhfs::test {
namespace {

TEST(Printable, EscapesWhatCouldForgeALineOrSteerATerminal) {
  EXPECT_EQ(printable("a\nb\r\x1b[2J"), "a\\nb\\x0d\\x1b[2J");
  EXPECT_EQ(printable("caf\xe9 \xc0\xaf \xed\xa0\x80"), "caf\\xe9 \\xc0\\xaf \\xed\\xa0\\x80");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable("料金 🚀 {}"), "料金 🚀 {}");
}

TEST(Error, KeepsItsWholeReasonIfThatQuotesAZeroByte) {
  EXPECT_STREQ(Error(ENOENT, std::string("']") + '\0' + "' is not UTF-8").what(), R"(']\x00' is not UTF-8)");
}

TEST(ParseCount, TakesOnlyAWholeNumberThatFits) {
  EXPECT_EQ(parse_count("18446744073709551615"), UINT64_MAX);
  for (const char* text : {"", "-1", "+1", " 1", "1 ", "1.0", "18446744073709551616"})
    EXPECT_EQ(parse_count(text), std::nullopt) << text;
}

TEST(Log, WritesOneLineAndSaysATopicOnce) {
  MemoryLog memory;
  memory.log().once(LogLevel::kInfo, "topic", "first\n{} %s");
  memory.log().once(LogLevel::kInfo, "topic", "second");
  EXPECT_THAT(split_lines(memory.text()), testing::ElementsAre(testing::EndsWith("first\\n{} %s")));
}

}  // namespace
}  // namespace storhfs::test
