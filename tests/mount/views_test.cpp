#include <fcntl.h>
#include <fmt/format.h>
#include "engine/os/os.h"
#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Views : public EditingTest {
 protected:
  static Names names_of(std::initializer_list<std::uint64_t> numbers) {
    Names names;
    for (const std::uint64_t number : numbers) names.push_back(nth_id(number).file_name());
    return names;
  }
};

TEST_F(Views, StepsAreNotListedAndCompleteOnceTyped) {
  mount();
  EXPECT_EQ(list_names(mnt / "pages/.by"), (Names{"at", "kind", "rank", "slug", "status"}));
  EXPECT_EQ(list_names(mnt / "pages/.by/slug"), (Names{"page-0", "page-1", "page-2"}));
  EXPECT_EQ(list_names(mnt / "pages/.last/1/.where/rank/eq"), Names{"2"});
  EXPECT_THAT(list_names(mnt / "pages/.order"), testing::IsSupersetOf({"id", "slug"}));
  EXPECT_THAT(list_names(mnt / "pages/.where/x"), testing::Contains("prefix"));
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  EXPECT_EQ(do_in_pages("find .last/2 | wc -l; cd .by/slug/page-0; stat -c %i *"),
            do_in_pages("echo 3; stat -c %i $R"));
  EXPECT_FALSE(fs::exists(mnt / ".by"));
}

TEST_F(Views, TimesComeFromTheId) {
  using namespace std::chrono_literals;
  const OutsideWriter timed(root / "timed");
  const WallTime day(1'767'312'000s);  // 2026-01-02
  Names names;
  for (const WallTime time : {day - 1ms, day, day + 630min, Os().wall_time() - 100min, Os().wall_time()}) {
    const RecordId id = RecordId::generate(time);
    timed.put(names.size() == 2 ? id_from(output_of("printf %s " + id.text() + " | tr a-f A-F")) : id);
    names.push_back(id.file_name());
  }
  mount();
  const auto count = [&](const std::string& steps) {
    return std::stoi(read_file(mnt / "timed" / steps / ".count"));
  };
  EXPECT_EQ(list_names(mnt / "timed/.until/2026-01-02"), Names{names[0]});
  EXPECT_EQ(list_names(mnt / "timed/.since/2026-01-02/.until/2026-01-02T10:30"), Names{names[1]});
  EXPECT_EQ(count(".until/2026-01-02T10:30:00.001Z"), 3);
  EXPECT_EQ(count(".until/2026-01-02T12:30+02:00"), 2);
  EXPECT_EQ(count(".until/2026-01-02 08:31-0200"), 3);
  EXPECT_EQ(count(".since/90m"), 1);
  EXPECT_EQ(count(".since/2h/.until/1h"), 1);
}

TEST_F(Views, AMistakeIsEnoentWithAReason) {
  mount();
  for (const auto& [steps, reason] :
       std::map<std::string, std::string>{{".where/at/ge", "'ge' is no operator"},
                                          {".last/ten", "'ten' is no count"},
                                          {".first/-1", "'-1' is no count"},
                                          {".since/2026-02-30", "'2026-02-30' is no time"},
                                          {".until/2026-01-02T25:00", "'2026-01-02T25:00' is no time"},
                                          {".since/2", "'2' is no time"},
                                          {".after/7", "'7' is no record's id"},
                                          {".by/kind/.count", "'.count' starts with a dot"},
                                          {".where/a/in/1,,2", "'1,,2' has an empty value"},
                                          {".search/\xff", "is not UTF-8"},
                                          {".modified/soon", "'soon' is no time"},
                                          {".field/id", "is the record's id"},
                                          {".pretty/.last", "come last in a path"},
                                          {".last/\n", "'\\n' is no count"}}) {
    EXPECT_EQ(errno_of([&, &path = steps] { list_names(mnt / "pages" / path); }), ENOENT) << steps;
    EXPECT_THAT(errors(), HasSubstr(reason));
  }
}

TEST_F(Views, AToolsProbesAreNoMistakes) {
  mount();
  for (const char* probe : {".ignore", ".rgignore", ".gitignore", ".git", ".editorconfig"})
    EXPECT_FALSE(fs::exists(mnt / "pages/.by/kind" / probe));
  EXPECT_EQ(errors(), "");
}

TEST_F(Views, SearchFindsTextHoweverItIsSpelt) {
  const OutsideWriter people(root / "people");
  const Names all = {R"({"name":"MÜLLER"})", R"({"a":[{"b":"Herr M\u00fcller"}]})",
                     "{\"name\":\"Mu\xcc\x88ller\"} // x", R"({"müller":"a\/b \"c\""})",
                     R"({"name":"Muller"} /* müller */)"};
  for (std::uint64_t number = 0; number < all.size(); ++number)
    people.put(nth_id(number), record_text(nth_id(number), all[number] + '\n'));
  mount();
  EXPECT_EQ(list_names(mnt / "people/.search/müller"), names_of({0, 1, 2}));
  EXPECT_EQ(list_names(mnt / "people/.where/name/icontains/üLL"), names_of({0, 2}));
  EXPECT_EQ(list_names(mnt / "people/.search/A%2FB \"C"), names_of({3}));
  EXPECT_EQ(list_names(mnt / "people/.search" / nth_id(0).text()), Names());
  people.put(nth_id(0));
  EXPECT_EQ(list_names(mnt / "people/.search/müller"), names_of({1, 2}));
}

TEST_F(Views, AKeyWithADotWinsAndItsIndexHidesNoNestedValue) {
  const OutsideWriter people(root / "people");
  people.put(nth_id(0), record_text(nth_id(0), R"({"a":{"b":1}})"));
  people.put(nth_id(1), record_text(nth_id(1), R"({"a":{"b":1},"a.b":2})"));
  mount();
  write_file(mnt / "people/.collection.json", R"({"engine":"doc","indexes":[{"field":"a.b"}]})");
  EXPECT_EQ(list_names(mnt / "people/.by/a.b"), (Names{"1", "2"}));
  EXPECT_EQ(list_names(mnt / "people/.by/a.b/1"), names_of({0}));
  EXPECT_EQ(list_names(mnt / "people/.order/a.b/.last/1"), names_of({1}));
}

TEST_F(Views, ModifiedGoesByTheMtime) {
  mount();
  do_in_pages("touch -d 2020-01-02T10:30Z $R; touch -d '3 hours ago' $OTHER");
  EXPECT_EQ(list_names(mnt / "pages/.modified/2h"), names_of({2}));
  EXPECT_EQ(list_names(mnt / "pages/.modified/2020-01-02T10:30"), names_of({0, 1, 2}));
  EXPECT_EQ(list_names(mnt / "pages/.modified/2020-01-02T10:30:01/.first/1"), names_of({1}));
  EXPECT_FALSE(fs::exists(mnt / "pages/.modified/2h" / nth_id(0).file_name()));
}

TEST_F(Views, AreLiveAndSkipACorruptRecord) {
  mount().expect_warning("views skip it");
  const fs::path view = mnt / "pages/.where/slug/exists";
  EXPECT_EQ(list_names(view), names_of({0, 1, 2}));
  pages.put(nth_id(1), "{ corrupt");
  EXPECT_EQ(list_names(view), names_of({0, 2}));
  EXPECT_FALSE(fs::exists(view / nth_id(1).file_name()));
  EXPECT_EQ(list_names(mnt / "pages/.by/status/live"), names_of({0, 2}));
  EXPECT_EQ(read_file(mnt / "pages/.export.jsonl"), stored(0) + stored(2));
  EXPECT_THAT(errors(), HasSubstr("pages/" + nth_id(1).file_name() + ":1:3: expected a key"));
  pages.put(nth_id(1), page_text(1));
  EXPECT_EQ(read_file(view / ".count"), "3\n");
}

TEST_F(Views, ScanWhileTheApplicationRebuildsTheIndexes) {
  mount();
  const UniqueFd lock = hold_lock();
  const fs::path list = root / "pages/.storh/indexes/entries/eq/6b696e64/s-6b30.jsonc";
  fs::rename(list, work / "list");
  EXPECT_EQ(list_names(mnt / "pages/.by/kind/k0"), names_of({0, 1, 2}));
  fs::rename(work / "list", list);
}

TEST_F(Views, ToolsSaveThroughThemEvenOutOfThem) {
  mount();
  const std::string vim = "vim -es -u NONE -c 'set nocp backupskip= writebackup' ";
  for (const std::string& tool :
       {vim + "-c '%s/k0/k2/ | w | %s/k2/k1/ | %s/at\":0/at\":1/ | wq' $R",
        vim + "-c 'set bkc=yes | %s/k0/k1/ | %s/at\":0/at\":1/ | wq' $R",
        std::string("sed -i 's/k0/k1/; s/at\":0/at\":1/' $R"), std::string("cp -a $GOOD $R"),
        std::string("install -m 644 $GOOD $R"), std::string("rsync -I $GOOD $R")}) {
    ASSERT_EQ(save(shown(nth_id(0)), page_text(0)), 0);
    do_in_pages("export GOOD; cd .by/kind/k0; " + tool);
    EXPECT_EQ(stored(0), good) << tool;
    EXPECT_EQ(list_names(mnt / "pages/.by/kind/k0"), names_of({1, 2})) << tool;
    EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing()) << tool;
  }
}

TEST_F(Views, TakeTimesFromRsyncButNoRights) {
  mount().expect_warning("belongs to the mount");
  do_in_pages("cp -a .by/kind/k0 $WORK/copy; touch -d @1000 $WORK/copy; rsync -a $WORK/copy/ .by/kind/k0/");
  EXPECT_EQ(do_in_pages("stat -c %Y .by/kind/k0"), "1000\n");
  EXPECT_THAT(in_pages("chmod 700 .by/kind/k0").output, testing::HasSubstr("Operation not permitted"));
}

TEST_F(Views, LoseNoRecordToAToolThatTakesANameForFree) {
  mount("-o unlink_delay=0").expect_warning("refused");
  expect_refused("cp $BAD .first/1/$R", EBADMSG, "expected ',' or '}'");
  expect_refused("rm .last/1/$R", ENOENT, "");
  for (const char* command : {"echo >>.last/1/$R", "cp $GOOD x; ln x .last/1/$R"})
    expect_refused(command, EEXIST, "");
  EXPECT_THAT(in_pages("set -C; cat $GOOD >.last/1/$R").output,
              testing::ContainsRegex("File exists|cannot overwrite"));
  std::ignore = in_pages("mv -n x .last/1/$R");
  const UniqueFd writer(
      ::open(shown(nth_id(0)).c_str(), O_WRONLY | O_CLOEXEC));  // Each name then has a node of its own.
  fs::rename(mnt / "pages/.first/1" / nth_id(0).file_name(), shown(nth_id(0)));
  EXPECT_EQ(stored(0), page_text(0));
  do_in_pages("rm -r .last/1; ls .last/1/$OTHER");
  EXPECT_FALSE(is_stored(2));
}

TEST_F(Views, TellNobodyWhatAnUnreadableRecordHolds) {
  REQUIRE_ROOT();
  fs::permissions(pages.path_of(nth_id(1)), fs::perms(0600));
  mount("-o allow_other");
  const std::string script =
      "cd pages; ls .by/slug .by/slug/page-1; cat .where/rank/gt/0/.count .order/rank/.first/2/.export.jsonl "
      ".export.jsonl; test -e .by/rank/1/" +
      nth_id(1).file_name();
  EXPECT_EQ(run(script, mnt).status, 0);
  const Finished other = run(as_user(1234) + "bash -c " + word(script), mnt);
  EXPECT_EQ(other.status, 1);
  EXPECT_EQ(other.output, ".by/slug:\npage-0\npage-2\n\n.by/slug/page-1:\n1\n" + stored(0) + stored(2) +
                              stored(0) + stored(2));
}

TEST_F(Views, AnExportReadsTheSameInAnyWay) {
  const OutsideWriter large(root / "large");
  std::string expected;
  for (std::uint64_t number = 0; number < 120; ++number) {
    const std::string text =
        record_text(nth_id(number), fmt::format(R"({{"fill":"{}"}})", std::string(200 * number, 'x')));
    large.put(nth_id(number), "// A comment.\n" + text);
    expected += text;
  }
  write_file(work / "expected", expected);
  for (const char* options : {"", "-o ro,zero_open"}) {
    mount(options);
    EXPECT_EQ(
        output_of("E=mnt/large/.export.jsonl; cp $E copy; cmp copy expected; cmp -i 1400000 $E expected;"
                  "cmp <(tail -n 2 $E) <(tail -n 2 expected); { read -r; head -n 1; } <$E | cmp - <(sed -n "
                  "2p expected)",
                  work.path()),
        "");
  }
}

}  // namespace

}  // namespace storhfs::test
