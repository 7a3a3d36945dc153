#include "engine/json/jsonc.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "engine/format/record_parser.h"
#include "engine/json/encoding.h"
#include "tests/support/dice.h"
#include "tests/support/fuzz_targets.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

RecordId case_id() { return id_from("018bcfe5-6800-7000-8000-2d5dba6274da"); }

/// Empty if it is accepted.
std::string reason_for(const std::string& bytes, Dialect dialect = Dialect::kNew) {
  try {
    parse_record(dialect == Dialect::kNew ? to_plain_utf8(bytes) : bytes, case_id(), dialect, {});
    return "";
  } catch (const ContentError& error) {
    return error.what();
  }
}

std::string with_data(const std::string& data) { return record_text(case_id(), "\n" + data); }

TEST(Jsonc, ReadsEveryReferenceCaseAsStorhDoes) {
  REQUIRE_REFERENCE();
  const std::set<std::string> mended = {"utf8-bom", "utf16le-bom"};
  const std::set<std::string> too_odd = {
      "string-data",           "null-data",        "no-data", "fields-beside-id",
      "comment-inside-number", "overflowing-float"};
  for (const std::string& line : split_lines(read_file(reference_dir() / "record-cases.jsonl"))) {
    const auto row = nlohmann::json::parse(line);
    const std::string name = row.at("name");
    const std::string bytes = output_of("base64 -d <<<" + word(row.at("base64")));
    const bool storh_reads = row.at("storh_reads");
    EXPECT_EQ(reason_for(bytes, Dialect::kStored).empty(), storh_reads) << name;
    EXPECT_EQ(reason_for(bytes).empty(), mended.contains(name) || (storh_reads && !too_odd.contains(name)))
        << name;
  }
}

TEST(Jsonc, ReasonsGiveThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {with_data(R"({"é":1 "b":2})"), "2:8: expected ',' or '}', found a string"},
      {with_data("{\r\n/* c */ a:1}"), "3:9: expected a key in double quotes, found 'a'"},
      {with_data(R"({"a" 1})"), "2:6: expected ':' after the key"},
      {with_data(R"({"a":True})"), "2:6: expected a value"},
      {with_data(R"({"a":1.})"), "2:6: malformed number '1.'"},
      {with_data(R"({"a":1e999})"), "2:6: the number '1e999' is too large"},
      {with_data("{“a”:1}"), "2:2: curly quote"},
      {with_data("{\"a\":\"x”}\n"), "2:8: curly quote"},
      {with_data("{'a':1}"), "2:2: single quote"},
      {with_data("{\"a\":\u00a01}"), "2:6: no-break space"},
      {with_data("{\"a\":\u200b1}"), "2:6: invisible character U+200B"},
      {with_data("{\"a\":\"caf\xe9\"}"), "2:10: byte 0xE9 is not UTF-8"},
      {with_data("{\"a\":\"x\ny\"}"), "2:8: line break in a string"},
      {with_data(R"({"a":"C:\dir"})"), "2:9: unknown escape"},
      {with_data(R"({"a":"\ud800"})"), "2:7: bad \\u escape"},
      {with_data("\"text\""), R"(2:1: "data" must be an object or an array)"},
      {with_data(std::string(600, '[')), "2:511: nested more than 511 levels"},
      {with_data("{\"a\":[1"), "2:8: expected ',' or ']', found '}'"},
      {with_data("{"), "2:3: the file ends before the '{' at 1:1 is closed"},
      {with_data("{}") + "{}", "3:1: expected the end of the file"},
      {"```json\n{}", "1:1: Markdown code fence"},
      {std::string("{\0\"\0", 4), "1:2: NUL byte; the file may be UTF-16"},
      {std::string("\xff\xfe\0\0{\0\0\0", 8), "1:1: UTF-32"},
      {"\xef\xbb\xbf\xef\xbb\xbf{}", "1:1: byte-order mark"},
      {R"({"id":"x","data":{}})", R"(1:7: "id" is "x", but the file's name says "018bcfe5-)"},
      {R"({"data":{}})", R"(1:1: "id" is missing)"},
      {"[]", "1:1: a record must be an object"},
      {" \n", "1:2: the file holds no JSON"},
  };
  for (const auto& [bytes, reason] : cases) EXPECT_THAT(reason_for(bytes), testing::StartsWith(reason));
}

TEST(Jsonc, MarksAreDroppedAndUtf16IsConverted) {
  EXPECT_EQ(to_plain_utf8("\xef\xbb\xbf{}"), "{}");
  EXPECT_EQ(to_plain_utf8(std::string("\xff\xfe\xe9\0=\xd8\x80\xde", 8)), "é🚀");
  EXPECT_EQ(to_plain_utf8(std::string("\xfe\xff\0\xe9\xd8=\xde\x80", 8)), "é🚀");
}

/// Writes a random value twice: as strict JSON, and as a person might.
class Scribe {
 public:
  explicit Scribe(std::uint64_t seed) : dice_(seed) { value(0, true); }

  std::string strict;
  std::string loose;

 private:
  void both(std::string_view token) {
    constexpr auto kFillers = std::to_array<std::string_view>(
        {"", "", " ", "\r\n", "/**/", "/* \" , ] */", "// \"}\n", "/*/ é */"});
    strict += token;
    (loose += token) += dice_.pick(kFillers);
  }

  void value(int depth, bool is_object) {
    constexpr auto kScalars =
        std::to_array<std::string_view>({"-0.5e-3", "12", "true", "null", R"("a//b")", R"("/*,]")", R"("\\")",
                                         R"("\"é🚀")", R"("\ud83d\ude80")"});
    both(is_object ? "{" : "[");
    const std::uint64_t count = dice_.below(4);
    for (std::uint64_t item = 0; item < count; ++item) {
      if (item > 0) both(",");
      if (is_object) {
        both("\"k" + std::to_string(item) + '"');
        both(":");
      }
      if (depth < 3 && dice_.one_in(3)) {
        value(depth + 1, dice_.one_in(2));
      } else {
        both(dice_.pick(kScalars));
      }
    }
    if (count > 0 && dice_.one_in(2)) loose += ", /* last */";
    both(is_object ? "}" : "]");
  }

  Dice dice_;
};

TEST(Jsonc, CommentsAndTrailingCommasChangeNothingAndEveryStartIsOnlyUnfinished) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Scribe scribe(seed);
    ASSERT_EQ(nlohmann::json::parse(to_strict_json(scribe.loose, Dialect::kNew)),
              nlohmann::json::parse(scribe.strict));
    const std::string record = "\xef\xbb\xbf/* a */" + record_text(case_id(), scribe.loose) + "// end";
    ASSERT_EQ(reason_for(record), "");
    for (std::size_t size = 0; size < record.size(); ++size) {
      try {
        parse_record(to_plain_utf8(record.substr(0, size)), case_id(), Dialect::kNew, {});
      } catch (const ContentError& error) {
        ASSERT_TRUE(error.unfinished()) << record.substr(0, size) << "\n" << error.what();
      }
    }
  }
}

TEST(Description, MistakesAreNamed) {
  const auto with_index = [](const std::string& index) {
    return R"({"engine":"doc","indexes":[)" + index + "]}";
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"engine":"doc","indices":[]})", R"(1:17: unknown key "indices")"},
      {R"({"engine":"sql"})", R"("engine" must be)"},
      {R"({"indexes":[]})", R"("engine" is missing)"},
      {with_index(R"("slug")"), "expected an index"},
      {with_index(R"({"field":"a","unique":"yes"})"), "must be true or false"},
      {with_index(R"({"field":" "})"), "not blank"},
      {with_index(R"({"field":"a"},{"field":"a"})"), "listed twice"},
      {with_index(R"({"field":")" + std::string(200, 'x') + "\"}"), "bytes at most"},
  };
  for (const auto& item : cases) {
    EXPECT_THAT([&] { Description::parse(item.first); },
                testing::ThrowsMessage<ContentError>(testing::HasSubstr(item.second)));
  }
}

TEST(FuzzTargets, HoldForSeededMutations) {
  Dice dice(4);
  for (const FuzzTarget& target : fuzz_targets()) {
    for (int round = 0; round < 500; ++round) {
      std::string input = target.seed;
      for (std::uint64_t edits = dice.below(4); edits > 0; --edits) {
        input.replace(dice.below(input.size()), dice.below(3), 1,
                      dice.one_in(2) ? dice.pick(target.seed) : static_cast<char>(dice.bits()));
      }
      ASSERT_NO_THROW(target.run(input)) << target.name << ": " << input;
    }
  }
}

}  // namespace
}  // namespace storhfs::test
