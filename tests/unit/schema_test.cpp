#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/format/schema/inference.h"
#include "engine/format/schema/schema.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "tests/support/dice.h"
#include "tests/support/random_views.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

std::string record_of_data(const std::string& data) { return "{\"data\":\n" + data + "}"; }

/// Empty if it is accepted.
std::string verdict_of(const std::string& schema, const std::string& data, const std::string& before = "") {
  try {
    std::ignore = Schema(schema).require_no_new_violation(record_of_data(data),
                                                          before.empty() ? "" : record_of_data(before));
    return "";
  } catch (const ContentError& error) {
    return error.what();
  }
}

std::string verdict_on_field(const std::string& schema, const std::string& value) {
  return verdict_of(R"({"properties":{"f":)" + schema + "}}", R"({"f":)" + value + "}");
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(SchemaNumbers, AreExact) {
  for (const auto& [schema, fits, neighbour] : std::vector<std::array<std::string, 3>>{
           {R"({"const":9007199254740993})", "9007199254740993.0", "9007199254740992"},
           {R"({"enum":[[12345678901234567891]]})", "[12345678901234567891]", "[12345678901234567892]"},
           {R"({"maximum":9007199254740992})", "9007199254740992", "9007199254740993"},
           {R"({"exclusiveMinimum":0.1})", "0.10000000000000000001", "0.1"},
           {R"({"type":"integer","multipleOf":2})", "12345678901234567892", "12345678901234567891"},
           {R"({"uniqueItems":true})", "[12345678901234567891,12345678901234567892]",
            "[1e20,100000000000000000000]"}}) {
    EXPECT_EQ(verdict_on_field(schema, fits), "") << schema;
    EXPECT_THAT(verdict_on_field(schema, neighbour), HasSubstr("must")) << schema;
  }
}

TEST(SchemaPatterns, MeanWhatEcma262Says) {
  for (const auto& [pattern, fits, other] : std::vector<std::array<std::string, 3>>{
           {R"(^\s$)", R"(\u00a0)", R"(\u0085)"},
           {R"(^[\S]$)", R"(\u0085)", R"(\ufeff)"},
           {"^.$", R"(\ud83d\ude00)", R"(\r)"},
           {"^.$", R"(\u0085)", R"(\u2028)"},
           {R"(^\uD83D\uDE00\u{1F601}$)", R"(\ud83d\ude00\ud83d\ude01)", "x"},
           {R"(^\p{L}{1,1024}$)", repeated("é", 1024), repeated("é", 1025)},
           {R"(^(?:[a-z]{1,63}\.){1,127}$)", "a.bc.", "a..b."},
           {R"(^(?<y>\d{4})$)", "2026", R"(2026\n)"},
           {"^[^]$", R"(\n)", ""},
           {"^a[]?$", "a", "a]"},
           {R"(^\cC\0[\b]\v\/$)", R"(\u0003\u0000\b\u000b/)", R"(\u0003\u0000\b\n/)"},
           {R"(^[\w-.]+$)", "a-.", "a/"},
           {R"(^\p{Uppercase_Letter}\p{Script=Greek}\p{Alphabetic}$)", "Éβx", "éβx"},
           {R"(^(?=.*\d)(?!x).+(?<!y)$)", "a1", "x1"},
           {R"((?is)\A[[:alpha:]].\Q*\E\x{e9}\z)", R"(A\n*É)", "A*é"}}) {
    const std::string schema = R"({"pattern":)" + quote_json(pattern) + "}";
    EXPECT_EQ(verdict_on_field(schema, '"' + fits + '"'), "") << pattern;
    EXPECT_THAT(verdict_on_field(schema, '"' + other + '"'), HasSubstr("must match")) << pattern;
  }
}

TEST(SchemaCost, LetsRealRecordsThrough) {
  for (const auto& [schema, value] : std::vector<std::array<std::string, 2>>{
           {R"({"items":{"pattern":"^\\p{L}{1,40}$"}})",
            '[' + repeated(R"("Alexander",)", 20'000) + R"("Zoë"])"},
           {R"({"items":{"type":"integer","minimum":0,"maximum":9}})", '[' + repeated("7,", 300'000) + "7]"},
           {R"({"pattern":"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"})",
            '"' + repeated("QUJD", 500'000) + '"'},
           {R"({"not":{"pattern":".*<script.*"}})", '"' + repeated("text ", 100'000) + '"'}})
    EXPECT_EQ(verdict_on_field(schema, value), "") << schema;
}

TEST(SchemaCost, StopsAPatternThatOnlyBacktrackingCanRun) {
  for (const char* pattern : {"(?=a)(a+)+$", "(?=.)a{60000}b", "(?<=(?:b{200}){300})c?"})
    EXPECT_THAT(verdict_on_field(R"({"pattern":)" + quote_json(pattern) + "}",
                                 '"' + repeated(repeated("a", 59'000) + '!', 4) + "b\""),
                HasSubstr("takes too long"))
        << pattern;
}

TEST(SchemaRefusals, GiveLineColumnFieldAndRule) {
  for (const auto& [schema, value, reason] : std::vector<std::array<std::string, 3>>{
           {R"({"type":"number"})", R"("12.00")", R"(2:6: f must be a number, found "12.00")"},
           {R"({"type":["integer","null"]})", "1.0", "2:6: f must be an integer or null, found 1.0"},
           {R"({"enum":["a", "b"]})", R"("c")", R"(2:6: f must be one of ["a","b"], found "c")"},
           {R"({"maxLength":1})", R"("a\u0000")", R"(2:6: f must have at most 1 character, found "a\u0000")"},
           {R"({"pattern":"^\\u00e9"})", R"("e")", R"(2:6: f must match "^\\u00e9", found "e")"},
           {R"({"multipleOf":7})", "7.5", "2:6: f must be a multiple of 7, found 7.5"},
           {R"({"items":{"properties":{"n":{"minimum":1}}}})", R"([{},{"n":0}])",
            "2:15: f.1.n must be at least 1, found 0"},
           {R"({"uniqueItems":true})", "[1,1.0]",
            "2:9: f.1 must differ from the elements before it, found 1.0"},
           {R"({"required":["name"]})", R"({"nmae":1})", R"(2:7: f.name is required; is "nmae" a typo?)"},
           {R"({"additionalProperties":false})", R"({"x":1})",
            "2:7: f.x is not allowed, since the schema has no such field"}})
    EXPECT_EQ(verdict_on_field(schema, value), reason);
}

TEST(SchemaChecks, KnowThatAPriceIsAMultipleOfACent) {
  EXPECT_EQ(verdict_on_field(R"({"multipleOf":0.01})", "19.99"), "");
  EXPECT_NE(verdict_on_field(R"({"multipleOf":0.01})", "19.995"), "");
}

TEST(SchemaChecks, TakeAnEmptyArrayForAnEmptyObjectToo) {
  for (const char* schema :
       {R"({"type":"object"})", R"({"type":"array","required":["a"]})", R"({"const":{}})",
        R"({"type":"object","minItems":1})", R"({"oneOf":[{"type":"array"},{"type":"object"}]})"})
    EXPECT_EQ(verdict_on_field(schema, "[]"), "") << schema;
  for (const char* schema :
       {R"({"required":["a"]})", R"({"minItems":1})", R"({"minProperties":1})", R"({"type":"string"})"})
    EXPECT_NE(verdict_on_field(schema, "[]"), "") << schema;
}

TEST(SchemaChecks, LetARecordBeMendedStepByStep) {
  const std::string schema =
      R"({"required":["a","b"],"properties":{"n":{"type":"number"},"l":{"items":{"type":"string"}}}})";
  const std::string before = R"({"n":"x","l":["s",1]})";
  EXPECT_EQ(verdict_of(schema, R"({"a":1,"n":"y","l":[1]})", before), "");
  EXPECT_THAT(verdict_of(schema, R"({"n":"x","l":["s",1,2]})", before), HasSubstr("l.2 must be a string"));
  EXPECT_THAT(verdict_of(schema, R"({"a":1,"n":1})", R"({"b":1})"), HasSubstr("b is required"));
  EXPECT_THAT(verdict_of(schema, "{}", "corrupt"), HasSubstr("a is required"));
}

TEST(UnsafeSchemas, AreRefusedByName) {
  for (
      const auto& [schema, reason] : std::map<std::string, std::string>{
          {R"({"$ref":"#"})", R"("$ref" goes round in a circle)"},
          {R"({"allOf":[{"$ref":"#"}]})", R"(1:11: this "$ref" goes round)"},
          {R"({"definitions":{"a":{"not":{"$ref":"#/definitions/b"}},"b":{"dependencies":{"x":{"$ref":"#/definitions/a"}}}}})",
           "circle"},
          {R"({"$ref":"other.json#/a"})", "nothing is fetched"},
          {R"({"$ref":"#/definitions/none"})", "has nothing there"},
          {R"({"type":"int"})", R"(1:9: unknown "type" "int")"},
          {R"x({"pattern":"(?<=a+)"})x", R"("pattern" "(?<=a+))"},
          {R"x({"pattern":"(?R)"})x", "nothing to repeat"},
          {R"x({"pattern":"a(\\Q\\E?R)"})x", "cannot be checked safely"},
          {R"({"pattern":")" + repeated(R"(\\p{L})", 100'000) + "\"}", "too large"},
          {R"({"patternProperties":{"(a)\\1":true}})", "cannot be checked safely"},
          {R"({"requird":[]})", R"(a typo for "required")"},
          {R"({"unevaluatedProperties":false})", "not in JSON Schema draft 7"},
          {R"({"minimum":"1"})", R"("minimum" must be a number)"},
          {R"({"multipleOf":0})", "above 0"},
          {R"({"required":true})", R"("required" must be an array)"},
          {R"({"properties":{"a":"string"}})", "a schema is an object"},
          {'[' + std::string(Schema::kMostBytes, ' ') + ']', "bytes at most"}})
    EXPECT_THAT(verdict_of(schema, "{}"), HasSubstr(reason)) << schema.substr(0, 100);
}

TEST(HardRecords, NeitherOverflowTheStackNorStall) {
  EXPECT_EQ(verdict_on_field(R"({"pattern":"^(.|\\n)*$"})", '"' + std::string(200'000, 'a') + '"'), "");
  EXPECT_THAT(verdict_on_field(R"({"pattern":"^(a+)+$"})", '"' + std::string(10'000, 'a') + "!\""),
              HasSubstr("must match"));
  EXPECT_EQ(verdict_of(R"({"items":{"$ref":"#"}})", std::string(510, '[') + std::string(510, ']')), "");
  std::string distinct = "[0";
  for (int number = 1; number < 30'000; ++number) distinct += fmt::format(",{}", number);
  EXPECT_EQ(verdict_of(R"({"uniqueItems":true})", distinct + ']'), "");
}

TEST(HardSchemas, EndWithARefusal) {
  const auto chain = [](std::size_t links, std::string_view step) {
    std::string schema = R"({"$ref":"#/definitions/0","definitions":{)";
    for (std::size_t link = 0; link < links; ++link)
      schema += fmt::format(R"("{}":{},)", link, fmt::format(fmt::runtime(step), link + 1));
    return schema + fmt::format(R"("{}":true}}}})", links);
  };
  const std::string doubling =
      chain(60, R"({{"allOf":[{{"$ref":"#/definitions/{0}"}},{{"$ref":"#/definitions/{0}"}}]}})");
  EXPECT_THAT(verdict_of(doubling, "{}"), HasSubstr("takes too long"));
  EXPECT_THAT(verdict_of(chain(10'000, R"({{"$ref":"#/definitions/{0}"}})"), "{}"),
              HasSubstr("takes too long"));
  EXPECT_THAT(verdict_of(R"({"allOf":[)" + repeated("{},", 30'000) + "{}]}", "{}"),
              HasSubstr("parts at most"));
}

TEST(BlankData, HasTheRequiredFields) {
  EXPECT_EQ(
      Schema(
          R"({"required":["s","e","d","o","any"],"definitions":{"o":{"required":["n"],"properties":{"n":{"type":"integer"}}}},
      "properties":{"s":{"type":["null","string"]},"e":{"enum":["x","y"]},"d":{"default":[1]},"o":{"$ref":"#/definitions/o"},"opt":{}}})")
          .blank_data(),
      R"({"s":"","e":"x","d":[1],"o":{"n":0},"any":null})");
  EXPECT_THAT(Schema(R"({"required":["a"],"properties":{"a":{"$ref":"#"}}})").blank_data(),
              testing::StartsWith(R"({"a":{"a":)"));
}

TEST(InferredSchemas, NameTypesAndWhatAllHave) {
  SchemaInference inference;
  inference.add(record_of_data(R"({"n":1,"p":1,"o":{"c":"x"},"l":[]})"));
  inference.add(record_of_data(R"({"n":2,"p":1.5,"o":[],"l":["a"],"x":null})"));
  EXPECT_THAT(
      inference.schema(),
      testing::EndsWith(
          R"("type":"object","required":["n","p","o","l"],"properties":{"n":{"type":"integer"},"p":{"type":"number"},)"
          R"("o":{"type":"object","properties":{"c":{"type":"string"}}},"l":{"type":"array","items":{"type":"string"}},"x":{"type":"null"}}})"));
}

TEST(InferredSchemas, AreSatisfiedByTheirRecords) {
  Dice dice(13);
  for (int round = 0; round < 100; ++round) {
    SchemaInference inference;
    std::vector<std::string> records;
    for (std::uint64_t count = 1 + dice.below(5); count > 0; --count)
      inference.add(records.emplace_back(record_of_data(dice.one_in(20) ? "[]" : random_data(dice))));
    const Schema schema(inference.schema());
    for (const std::string& record : records)
      ASSERT_THAT(schema.violations(record), testing::IsEmpty()) << schema.text() << record;
  }
}

TEST(InferredSchemas, StaySmallWhereKeysAreData) {
  SchemaInference inference;
  for (int number = 0; number < 5000; ++number)
    inference.add(record_of_data(
        fmt::format(R"({{"k{}":{{"k{}":{{"k{}":1}}}}}})", number % 100, number % 151, number)));
  EXPECT_NO_THROW(Schema(indented(inference.schema()).value_or("")));
}

}  // namespace
}  // namespace storhfs::test
