#include "engine/json/json_merge.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "engine/format/record_diff.h"
#include "tests/support/dice.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string differences(std::string_view before, std::string_view after) {
  std::string text;
  for (const FieldChange& change : diff_json(before, after))
    text += fmt::format("{}:{}>{} ", field_name(change.path), change.before.value_or("-"),
                        change.after.value_or("-"));
  return text;
}

TEST(JsonDiff, NamesEachFieldThatDiffers) {
  EXPECT_EQ(differences(R"({"a":1,"b":{"c":2,"d":3},"e":[1,2]})", R"({"f":0,"b":{"c":2,"d":4},"e":[1,3]})"),
            "a:1>- b.d:3>4 e:[1,2]>[1,3] f:->0 ");
  EXPECT_EQ(differences(R"({"a":35.0,"b":[]})", R"({"a":35,"b":{"c":null}})"), "a:35.0>35 b.c:->null ");
}

TEST(JsonDiff, IgnoresWhatStorhIgnores) {
  EXPECT_EQ(differences(R"({"a":"é/","b":1.50,"c":{},"d":[{"x":1,"y":2}],"e":1,"e":2})",
                        "{ // why\n"
                        R"("e":2,"d":[{"y":2,"x":1},],"c":[],"b":15e-1,"\u0061":"\u00e9\/",})"),
            "");
}

struct MergeCase {
  const char* name;
  const char* base;
  const char* edited;
  const char* current;
  const char* merged;
  const char* overlaps = "";
};

std::ostream& operator<<(std::ostream& out, const MergeCase& each) { return out << each.name; }

constexpr auto kMergeCases = std::to_array<MergeCase>({
    {"OtherFields", R"({"a":1,"p":35.0,"b":1})", R"({"a":2,"p":35.0,"b":1})", R"({"a":1,"p":35.0,"b":2})",
     R"({"a":2,"p":35.0,"b":2})"},
    {"Nested", R"({"o":{"a":1,"b":1}})", R"({"o":{"a":2,"b":1}})", R"({"o":{"a":1,"b":2}})",
     R"({"o":{"a":2,"b":2}})"},
    {"AnArrayIsOneValue", R"({"l":[1,1]})", R"({"l":[2,1]})", R"({"l":[1,2]})", R"({"l":[2,1]})", R"("l")"},
    {"TheSameChange", R"({"a":1,"b":1})", R"({"a":2,"b":1})", R"({"a":2,"b":2})", R"({"a":2,"b":2})"},
    {"BothAdd", R"({"a":1})", R"({"x":1,"a":1})", R"({"a":1,"y":1})", R"({"x":1,"a":1,"y":1})"},
    {"BothAddAnObject", "{}", R"({"o":{"x":1}})", R"({"o":{"y":1}})", R"({"o":{"x":1,"y":1}})"},
    {"BothFillAnEmptyArray", R"({"o":[]})", R"({"o":{"x":1}})", R"({"o":{"y":1}})", R"({"o":{"x":1,"y":1}})"},
    {"BothRemove", R"({"a":1,"b":1,})", R"({"b":1,})", R"({"a":1,})", "{}"},
    {"RemovedAndChanged", R"({"a":1,"b":1})", R"({"b":2})", R"({"a":2})", R"({"b":2})", R"("b", "a")"},
    {"Reordered", R"({"a":1,"b":1})", R"({"b":1,"a":1})", R"({"a":2,"b":1})", R"({"b":1,"a":2})"},
    {"CommentsOfBoth", "{\n  \"a\": 1, // one, \"x\"\n  \"b\": 1\n}\n",
     "// top\n{\n  \"a\": 2, // one, \"x\"\n  \"b\": 1\n}\n",
     "{\n  \"a\": 1, // one, \"x\"\n  \"b\": 2 /* , */\n}\n",
     "// top\n{\n  \"a\": 2, // one, \"x\"\n  \"b\": 2 /* , */\n}\n"},
    {"IndentedByTheEditor", R"({"a":1,"b":1})", "{\n  \"a\": 2,\n  \"b\": 1\n}", R"({"a":1,"b":2})",
     "{\n  \"a\": 2,\n  \"b\": 2\n}"},
    {"ANumberThatJqSpeltAnew", R"({"p":35.0,"n":1e2})", R"({"p":35,"n":100})", R"({"p":36.5,"n":7})",
     R"({"p":36.5,"n":7})"},
    {"ALargeIntegerThatDiffersByOne", R"({"n":9007199254740993})", R"({"n":9007199254740992})", R"({"n":7})",
     R"({"n":9007199254740992})", R"("n")"},
    {"ARepeatedKey", R"({"a":0,"a":1,"b":1})", R"({"a":0,"a":2,"b":1})", R"({"a":1,"b":2})",
     R"({"a":2,"b":2})"},
});

class JsonMerge : public testing::TestWithParam<MergeCase> {};
INSTANTIATE_TEST_SUITE_P(, JsonMerge, testing::ValuesIn(kMergeCases), testing::PrintToStringParamName());

TEST_P(JsonMerge, GivesTheseBytes) {
  const MergedJson merged = merge_json(GetParam().base, GetParam().edited, GetParam().current);
  EXPECT_EQ(merged.text, GetParam().merged);
  EXPECT_EQ(field_names(merged.overlaps), GetParam().overlaps);
}

/// Two objects of six fields each, with comments and space in every place that allows them.
class CommentedFields {
 public:
  static constexpr std::size_t kFields = 12;

  explicit CommentedFields(Dice& dice) {
    for (std::size_t field = 0; field < kFields; ++field) {
      constexpr std::array kGaps = {"", "", " ", "\n  ", " /* a, } */ ", " // b, \"\n"};
      gaps_[field] = {dice.pick(kGaps), dice.pick(kGaps), dice.pick(kGaps)};
      change(field, dice);
    }
  }

  void change(std::size_t field, Dice& dice) {
    constexpr std::array kValues = {"35.0",    "1e2",          "null", R"("\u00e9")",
                                    "[1, 2,]", R"([{"x":1}])", "true", ""};
    values_[field] = dice.pick(kValues);
  }
  void take(std::size_t field, const CommentedFields& other) { values_[field] = other.values_.at(field); }
  [[nodiscard]] std::string value(std::size_t field) const { return values_.at(field); }

  [[nodiscard]] std::string text() const {
    return fmt::format("{{\"one\":{}, \"two\":{}}}\n", object(0), object(kFields / 2));
  }

 private:
  [[nodiscard]] std::string object(std::size_t first) const {
    std::string members;
    for (std::size_t field = first; field < first + (kFields / 2); ++field) {
      const auto& gaps = gaps_.at(field);
      if (!value(field).empty())
        members += fmt::format("{}{}\"f{}\":{}{}{}", members.empty() ? "" : ",", gaps[0], field, gaps[1],
                               value(field), gaps[2]);
    }
    return '{' + members + '}';
  }

  std::map<std::size_t, std::string> values_;
  std::map<std::size_t, std::array<const char*, 3>> gaps_;
};

TEST(JsonMergeProperty, WithoutAnOverlapBothSidesAreKeptAndCanBeTakenBack) {
  for (std::uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const CommentedFields base(dice);
    CommentedFields edited = base;
    CommentedFields current = base;
    CommentedFields both = base;
    bool keeps_keys = true;
    for (std::size_t field = 0; field < CommentedFields::kFields; ++field) {
      if (!dice.one_in(4)) continue;
      CommentedFields& side = dice.one_in(2) ? edited : current;
      side.change(field, dice);
      both.take(field, side);
      keeps_keys = keeps_keys && side.value(field).empty() == base.value(field).empty();
    }
    SCOPED_TRACE(fmt::format("seed {}\n{}{}{}", seed, base.text(), edited.text(), current.text()));
    const MergedJson merged = merge_json(base.text(), edited.text(), current.text());
    EXPECT_THAT(merged.overlaps, IsEmpty());
    EXPECT_EQ(differences(merged.text, both.text()), "");
    const MergedJson undone = merge_json(edited.text(), base.text(), merged.text);
    EXPECT_THAT(undone.overlaps, IsEmpty());
    EXPECT_EQ(differences(undone.text, current.text()), "");
    if (keeps_keys) {
      EXPECT_THAT((std::array{merged.text, undone.text}), ElementsAre(both.text(), current.text()));
    }
  }
}

TEST(JsonMergeLimits, TheDeepestAndAWideObjectMerge) {
  const auto deep = [](std::string_view inner) {
    std::string text;
    for (std::size_t depth = 1; depth < kMostNesting; ++depth) text += R"({"a":)";
    return text + std::string(inner) + std::string(kMostNesting - 1, '}');
  };
  EXPECT_EQ(merge_json(deep(R"({"x":1,"y":1})"), deep(R"({"x":2,"y":1})"), deep(R"({"x":1,"y":2})")).text,
            deep(R"({"x":2,"y":2})"));
  std::string middle;
  for (int field = 0; field < 20'000; ++field) middle += fmt::format(R"("f{}":0,)", field);
  const auto wide = [&](int first, int last) {
    return fmt::format(R"({{"x":{},{}"y":{}}})", first, middle, last);
  };
  EXPECT_EQ(merge_json(wide(1, 1), wide(2, 1), wide(1, 2)).text, wide(2, 2));
}

}  // namespace
}  // namespace storhfs::test
