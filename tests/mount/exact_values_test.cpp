// Values keep their type and their digits, and compare as people expect.
#include <fmt/format.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class ExactValues : public EditingTest {
 protected:
  /// Makes `c`, in which record n has the n-th value as "v".
  void fill(const Names& values, const std::string& settings = R"("indexes":[])") {
    fs::create_directory(mnt / "c");
    ASSERT_EQ(save(mnt / "c/.collection.json", R"({"engine":"doc",)" + settings + "}"), 0);
    for (std::uint64_t number = 0; number < values.size(); ++number)
      ASSERT_EQ(put(number, values[number]), 0);
  }
  [[nodiscard]] int put(std::uint64_t number, const std::string& value) const {
    return save(file(number), record_text(nth_id(number), R"({"v":)" + value + "}"));
  }
  [[nodiscard]] fs::path file(std::uint64_t number) const { return mnt / "c" / nth_id(number).file_name(); }
  /// The numbers of the records, as digits.
  [[nodiscard]] std::string selected(const std::string& view) const {
    std::string numbers;
    for (std::uint64_t number = 0; number < 10; ++number) {
      if (std::ranges::count(list_names(mnt / "c" / view), nth_id(number).file_name()) > 0)
        numbers += std::to_string(number);
    }
    return numbers;
  }
  [[nodiscard]] Finished command(const std::string& script) const {
    return run(prelude() + "PATH=$(dirname " + program() + "):$PATH; " + script, mnt);
  }
};

class ViewsOfValues : public ExactValues, public testing::WithParamInterface<const char*> {
 protected:
  void fill_indexed(const Names& values) {
    mount();
    fill(values, fmt::format(R"("indexes":[{}])", GetParam()));
  }
};

TEST_P(ViewsOfValues, ARangeMatchesOnlyItsOwnType) {
  fill_indexed({"1767225600", R"("2031-01-01")", "null", "true", "[1]", R"({"a":1})", "2.5"});
  EXPECT_EQ(selected(".where/v/gte/2030-01-01"), "1");
  EXPECT_EQ(selected(".where/v/lt/2030-01-01"), "");
  EXPECT_EQ(selected(".where/v/gt/2"), "06");
  EXPECT_EQ(selected(".where/v/lt/3"), "6");
}

TEST_P(ViewsOfValues, NumbersCompareByValueAndNeqIsTheComplement) {
  fill_indexed({R"("35")", "35", "35.0", "3.5e1", "0.0", "-0.0", "0", "[35.0]"});
  EXPECT_EQ(selected(".where/v/eq/35"), "0123");
  EXPECT_EQ(selected(".where/v/neq/35"), "4567");
  EXPECT_EQ(selected(".by/v/35.0"), "123");
  EXPECT_EQ(selected(".by/v/0"), "456");
  EXPECT_EQ(selected(".where/v/has/35"), "7");
}

TEST_P(ViewsOfValues, LongNumbersAreExact) {
  fill_indexed({"12345678901234567892", "12345678901234567891", "0.1", "0.09999999999999999999999",
                "[12345678901234567891]", "9007199254740993", "9007199254740993.0", "9007199254740992.0",
                "1e-400"});
  EXPECT_EQ(selected(".by/v/12345678901234567891"), "1");
  EXPECT_EQ(selected(".where/v/gt/12345678901234567891"), "0");
  EXPECT_EQ(selected(".where/v/neq/12345678901234567891"), "02345678");
  EXPECT_EQ(selected(".where/v/has/12345678901234567892"), "");
  EXPECT_EQ(selected(".by/v.0/12345678901234567891"), "4");
  EXPECT_EQ(selected(".where/v/lt/0.1"), "38");
  EXPECT_EQ(selected(".by/v/9007199254740993"), "56");
  EXPECT_EQ(selected(".by/v/0"), "");
  EXPECT_EQ(selected(".order/v/.first/2"), "38");
  EXPECT_EQ(selected(".where/v/gt/0/.order/v/.last/1"), "0");
  EXPECT_THAT(list_names(mnt / "c/.by/v"), testing::Contains("12345678901234567892"));
}

TEST_P(ViewsOfValues, TextMatchesHoweverItsAccentsAreEncoded) {
  fill_indexed(
      {R"("M\u00fcller \u00e9")", R"("Mu\u0308ller e\u0301")", R"("Mu\u0308ller \u00e9")", R"("Muller")"});
  for (const char* view :
       {".where/v/contains/M\u00fcller", ".where/v/contains/Mu\u0308ller", ".where/v/prefix/M\u00fc",
        ".by/v/M\u00fcller \u00e9", ".where/v/in/x,Mu\u0308ller e\u0301"})
    EXPECT_EQ(selected(view), "012") << view;
  EXPECT_EQ(selected(".where/v/prefix/Mu"), "3");
  EXPECT_EQ(selected(".where/v/neq/M\u00fcller \u00e9"), "3");
}

INSTANTIATE_TEST_SUITE_P(Indexes, ViewsOfValues,
                         testing::Values("", R"({"field":"v"})", R"({"field":"v","range":true})"));

TEST_F(ExactValues, UpdateTheHistoryAndMergingTellLongNumbersApart) {
  mount();
  fill({"12345678901234567891"});
  EXPECT_EQ(command("storhfs update c --set v=12345678901234567892").status, 0);
  EXPECT_THAT(read_file(file(0)), HasSubstr("12345678901234567892"));
  EXPECT_THAT(command("storhfs history c --diff").output,
              HasSubstr("-12345678901234567891\n+12345678901234567892"));
  EXPECT_THAT(command("storhfs history c --diff --json").output,
              HasSubstr(R"("before":12345678901234567891,"after":12345678901234567892)"));

  const std::string read = read_file(file(0));
  OutsideWriter(root / "c").put(nth_id(0), record_text(nth_id(0), R"({"v":12345678901234567893})"));
  ASSERT_EQ(save(file(0), std::string(read).insert(read.find("\"v\""), R"("w":1,)")), 0);
  EXPECT_THAT(read_file(file(0)), testing::AllOf(HasSubstr("12345678901234567893"), HasSubstr(R"("w":1)")));
}

TEST_F(ExactValues, UpdateChangesATypeOnlyIfToldTo) {
  mount();
  fill({R"("12345")"});
  const auto after = [&](const std::string& assignment) {
    const Finished finished = command("storhfs update c --set " + assignment);
    return finished.status == 0 ? output_of("jq -j '.data.v | tojson' " + word(file(0))) : finished.output;
  };
  EXPECT_THAT(after("v=54321"),
              HasSubstr(R"(v is a string; write v='"54321"' to keep it one, or v:=54321 for JSON)"));
  EXPECT_THAT(read_file(file(0)), HasSubstr(R"("12345")"));
  EXPECT_EQ(after(R"(v='"54321"')"), R"("54321")");
  EXPECT_EQ(after("v=01234"), R"("01234")");
  EXPECT_EQ(after("v:=54321"), "54321");
  EXPECT_THAT(after("v=12,50"), HasSubstr("v is no string, and 12,50 is not JSON"));
  EXPECT_THAT(after("v:=word"), HasSubstr("has no JSON after :="));
  EXPECT_EQ(after("v=null"), "null");
  EXPECT_EQ(after("v=word"), R"("word")");
}

TEST_F(ExactValues, DocumentsKeepTheirBytesThroughExportAndImport) {
  mount();
  fill({"{}", "19.90", "1e3", "12345678901234567891", R"({"0":"a b","1":-0})", R"("\u00e9\/")",
        "[{},[],1.0E+2]"});
  EXPECT_EQ(command("storhfs export c | storhfs import piped && storhfs import read c/.export.jsonl").status,
            0);
  for (const char* copy : {"piped", "read"}) EXPECT_EQ(output_of(fmt::format("diff -r c {}", copy), mnt), "");
}

TEST_F(ExactValues, ADescriptionDropsNothingThatItsWriterHasNotSeen) {
  mount().expect_warning("this would remove");
  fill({}, R"("indexes":[{"field":"v"}],"schema":{"required":["v"]})");
  const auto describe = [&](const std::string& settings) {
    return command(R"(cat c/.collection.json; echo '{"engine":"doc",)" + settings + "}' > c/.collection.json")
        .status;
  };
  EXPECT_NE(describe(R"("indexes":[])"), 0);
  EXPECT_THAT(errors(), HasSubstr(R"(or write "schema":null)"));
  EXPECT_NE(describe(R"("schema":true)"), 0);
  EXPECT_NE(command(R"(echo '{"engine":"doc"}' > $WORK/bare; rsync $WORK/bare c/.collection.json)").status,
            0);
  EXPECT_EQ(output_of("jq -c '[.indexes[0].field, .schema]' c/.collection.json", mnt),
            "[\"v\",{\"required\":[\"v\"]}]\n");
  output_of(R"(sed -i 's/,"schema".*/}/' c/.collection.json)", mnt);
  EXPECT_EQ(output_of("jq .schema c/.collection.json", mnt), "null\n");
  EXPECT_EQ(describe(R"("indexes":[],"schema":true)"), 0);
  EXPECT_EQ(describe(R"("schema":null)"), 0);
  EXPECT_EQ(output_of("jq .schema c/.collection.json", mnt), "null\n");
}

TEST_F(ExactValues, TimesAreTakenAsToolsPrintThem) {
  mount_with("env TZ=CET-1CEST", "-o 'history=1.5d,unlink_delay=20ms'");
  ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  for (const char* time : {"90min", "1.5d", "2 hours ago", "$(date -d -1min -Ins)", "$(date -d -1min -R)",
                           "$(date -d -1min)", "$(date -d -1min +%s)", "$(stat -c %y $GOOD)"}) {
    const std::string start = fmt::format("export TZ=CET-1CEST LC_ALL=C; time=\"{}\"; ", time);
    EXPECT_THAT(command(start + R"(storhfs history pages --since "$time")").output,
                HasSubstr("updated 1 record"))
        << time;
    EXPECT_THAT(do_in_pages(start + R"(ls ".modified/$time")"), HasSubstr(nth_id(0).file_name())) << time;
  }
}

}  // namespace
}  // namespace storhfs::test
