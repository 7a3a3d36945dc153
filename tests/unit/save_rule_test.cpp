#include <gtest/gtest.h>

#include <deque>
#include <set>

#include "fusefs/holds/save_rule.h"
#include "tests/support/files.h"

namespace storhfs::test {
namespace {

struct RuleCase {
  std::vector<std::string> held;
  std::string stored;
  std::string save;
  std::map<FieldPath, Decision> decisions;
};

TEST(SaveRule, DecidesEachFieldThatDiffersFromTheStore) {
  using enum Decision;
  const std::vector<RuleCase> cases = {
      {{R"({"a":0,"b":0})"}, R"({"a":0,"b":1})", R"({"a":1,"b":0})", {{{"a"}, kStore}, {{"b"}, kKeep}}},
      {{R"({"a":0})"}, R"({"a":1})", R"({"a":2})", {{{"a"}, kConflict}}},
      {{R"({"a":0})", R"({"a":1})"}, R"({"a":1})", R"({"a":0})", {{{"a"}, kDoubt}}},
      {{R"({"a":0})", R"({"a":1})"}, R"({"a":1})", R"({"a":2})", {{{"a"}, kStore}}},
      // With no change of its own, and none of its session's to take back.
      {{R"({"a":0})"}, R"({"a":1})", R"({"a":0})", {{{"a"}, kDoubt}}},
      // A missing key is a value.
      {{R"({"a":0})"}, R"({"a":0,"b":1})", "{}", {{{"a"}, kStore}, {{"b"}, kKeep}}},
      {{R"({"a":0,"b":0})"}, R"({"a":0})", R"({"a":1,"b":1})", {{{"a"}, kStore}, {{"b"}, kConflict}}},
      // It descends only where both sides are objects, of which PHP's [] is one.
      {{R"({"m":null})"},
       R"({"m":{"x":1}})",
       R"({"m":{"y":1}})",
       {{{"m", "x"}, kKeep}, {{"m", "y"}, kStore}}},
      {{R"({"m":{}})"}, R"({"m":[]})", R"({"m":{"y":1}})", {{{"m", "y"}, kStore}}},
      {{R"({"m":[1,2]})"}, R"({"m":[1,3]})", R"({"m":[0,2]})", {{{"m"}, kConflict}}},
      // jq spells numbers anew.
      {{R"({"a":0,"n":35.0})"},
       R"({"a":0,"n":36.5})",
       R"({"a":1,"n":35})",
       {{{"a"}, kStore}, {{"n"}, kKeep}}},
      {{R"({"n":9007199254740992})"}, R"({"n":7})", R"({"n":9007199254740993})", {{{"n"}, kConflict}}},
      {{"{broken"}, "{broken", R"({"a":1})", {{{}, kStore}}},
      {{R"({"a":0})"}, "{broken", R"({"a":0})", {{{}, kConflict}}},
      {{}, R"({"a":1})", R"({"a":0})", {{{"a"}, kStore}}},
  };
  const FieldRecord fields;
  const FieldValues written;
  for (const RuleCase& each : cases) {
    std::deque<Document> documents;
    const auto parsed = [&](const std::string& text) { return documents.emplace_back(text).root(); };
    Evidence evidence{.fields = fields, .written_in_session = written};
    for (const std::string& version : each.held) evidence.held.push_back(parsed(version));
    EXPECT_EQ(judge_save(evidence, parsed(each.stored), parsed(each.save)).fields, each.decisions)
        << each.stored << ' ' << each.save;
  }
}

// Another thread's open of the old version may be noted after the save that replaced it.
TEST(SaveRule, ItsOwnLastValueIsNoOneElsesChange) {
  const Document old(R"({"a":0})");
  const Document stored(R"({"a":1})");
  const Document saved(R"({"a":2})");
  FieldRecord fields;
  fields.own.set({}, stored.root());
  const FieldValues none;
  const Evidence evidence{.held = {stored.root(), old.root()},
                          .fields = fields,
                          .written_in_session = none,
                          .is_stored_by_writer = true};
  EXPECT_EQ(judge_save(evidence, stored.root(), saved.root()).fields.at({"a"}), Decision::kStore);
}

TEST(SaveRule, DigestsTellValuesApartButNotSpellings) {
  const auto digest = [](const std::string& text) { return digest_of(Document(text).root()); };
  EXPECT_EQ(digest(R"({"a":1,"b":{},"c":-0.0})"), digest(R"({ "c":0, "b":[], "a":1.0 /* one */ })"));
  std::set<std::uint64_t> digests;
  const Names texts = {"0",
                       "1",
                       "9007199254740992",
                       "9007199254740993",
                       "false",
                       "true",
                       "null",
                       R"("")",
                       R"("1")",
                       "{}",
                       "[0]",
                       "[0,1]",
                       "[1,0]",
                       "[[0]]",
                       R"({"a":0,"b":1})",
                       R"({"a":1,"b":0})",
                       R"({"a":{"b":0}})",
                       R"({"b":{"a":0}})"};
  for (const std::string& text : texts) digests.insert(digest(text));
  EXPECT_EQ(digests.size(), texts.size());
}

}  // namespace
}  // namespace storhfs::test
