#include <fmt/format.h>

#include "tests/support/indexed_store.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"
#include "tests/support/recorded_store.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;
using testing::SizeIs;

class KeptHistory : public PeopleTest {
 protected:
  /// Each operation as "command: kind fields, …", newest first.
  [[nodiscard]] Names operations(const std::string& arguments = ".") const {
    Names lines;
    for (const auto& operation : history(arguments)) {
      std::string& line = lines.emplace_back(operation["command"].get<std::string>() + ':');
      for (const auto& change : operation["changes"]) {
        line += ' ' + change["kind"].get<std::string>();
        if (change["kind"] == "update") line += change["fields"].dump();
      }
    }
    return lines;
  }
  [[nodiscard]] std::string all_history_bytes() const {
    return run("find . -type f -exec cat {} +", root / ".storhfs").output;
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, KeptHistory, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(KeptHistory, HasEachProcessAsOneOperationAndNotTheApplication) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  do_in_notes("sed -i s/Ann/Bea/ $A $B; rm $B $C; sed -i s/Oslo/Rome/ $A; sync $A");
  put_person(5, "Eve", "Bern", 0);
  const Names expected = {R"(sed: update["city"])", "rm: delete delete",
                          R"(sed: update["name"] update["name"])"};
  EXPECT_EQ(operations(), expected);
  // The removals keep their place once their delay is over, and across mounts.
  mount();
  EXPECT_EQ(operations(), expected);
  EXPECT_THAT(operations("$C"), ElementsAre("rm: delete"));
  EXPECT_THAT(operations(".by/city/Rome"), ElementsAre(R"(sed: update["city"])", R"(sed: update["name"])"));
  EXPECT_THAT(operations("$MNT/pages"), IsEmpty());
  const auto change = history()[0]["changes"][0];
  EXPECT_EQ(change["collection"], "notes");
  EXPECT_EQ(change["id"], nth_id(0).text());
  EXPECT_THAT(split_lines(do_in_notes("storhfs history .")).at(2),
              MatchesRegex("[0-9a-f]{16}  20[-0-9T:.]*Z  [a-z0-9]+  sed  updated 2 records: name"));
}

TEST_P(KeptHistory, IsChosenByTimeAndUser) {
  mount(GetParam().arguments);
  do_in_notes("sed -i s/Ann/Bea/ $A; sync $A; sed -i s/Oslo/Rome/ $A");
  const auto newest = history()[0];
  EXPECT_THAT(history(". --since " + newest["time"].get<std::string>()), ElementsAre(newest));
  EXPECT_THAT(history(". --since 1h --user " + newest["user"].get<std::string>()), SizeIs(2));
  EXPECT_THAT(history(". --since 2999-01-01"), IsEmpty());
  EXPECT_THAT(history(". --user 4711"), IsEmpty());
  for (const char* wrong : {"--since soon", "--user nobody-at-all"})
    EXPECT_EQ(in_notes(std::string("storhfs history . ") + wrong).status, 2) << wrong;
}

TEST_P(KeptHistory, HasTheCommandsThatNeedNoMount) {
  output_of(fmt::format("echo '{{}}' | {0} put root {1}; printf '{{}}\\n{{}}\\n' | {0} import root {1}",
                        program(), word(notes())),
            work.path());
  mount();
  EXPECT_THAT(operations(), ElementsAre("storhfs import: create create", "storhfs put: create"));
}

TEST_P(KeptHistory, VersionsAreInTimeOrderAndComeFromSnapshotsToo) {
  mount(GetParam().arguments);
  do_in_notes("mkdir $MNT/.snapshots/first");
  put_person(0, "Ann", "Oslo", 1);
  do_in_notes("sed -i s/Ann/Bea/ $A; sync $A; sed -i s/Oslo/Rome/ $A; sync $A; mkdir $MNT/.snapshots/second");
  const std::string all =
      person(0) + person(0, "Ann", "Oslo", 1) + person(0, "Bea", "Oslo", 1) + person(0, "Bea", "Rome", 1);
  EXPECT_EQ(do_in_notes("cat .versions/$A/*"), all);
  EXPECT_EQ(do_in_notes("cat .versions/${A%.jsonc}/*"), all);
  EXPECT_EQ(do_in_notes("cat .versions/$B/*"), person(1));
  EXPECT_THAT(list_names(mnt / notes() / ".versions"), ElementsAre(nth_id(0).text()));
  EXPECT_THAT(list_names(mnt / notes()), Not(testing::Contains(".versions")));
  EXPECT_FALSE(fs::exists(mnt / notes() / ".versions" / nth_id(9).text()));
  do_in_notes("set -- .versions/$A/*; cp $1 $A");
  EXPECT_EQ(read_file(note(0)), person(0));
  mounted().expect_warning("can only be read");
  EXPECT_NE(in_notes("set -- .versions/$A/*; echo {} > $1").status, 0);
}

TEST_P(KeptHistory, ARemovedRecordIsInDeletedAtOnceAndCpBringsItBack) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  delete_note(2);
  EXPECT_EQ(do_in_notes("sed -i s/Ann/Bea/ $A; rm $A $B; cat .deleted/*"), person(0, "Bea") + person(1));
  EXPECT_EQ(do_in_notes("cp .deleted/$B .; sync .; cat .deleted/*"), person(0, "Bea"));
  EXPECT_EQ(do_in_notes("cp .deleted/$A .; sync .; ls .deleted"), "");
  EXPECT_EQ(stored_notes(), person(0, "Bea") + person(1));
}

TEST_P(KeptHistory, DeletedHasARecordAsItLastWasAlsoWhileItIsOpen) {
  mount(GetParam().arguments + " -o unlink_delay=0");
  // The descriptor keeps the directory's node, and so its last search.
  EXPECT_EQ(
      do_in_notes("exec 3<.deleted; rm $A; cp .deleted/$A .; sed -i s/Ann/Bea/ $A; rm $A; cat .deleted/$A"),
      person(0, "Bea"));
  EXPECT_EQ(
      do_in_notes("exec 3<.deleted; cat .deleted/$A; storhfs forget $A >/dev/null; ! test -e .deleted/$A"),
      person(0, "Bea"));
}

TEST_P(KeptHistory, ForgetErasesEveryCopyAndNamesTheSnapshots) {
  mount(GetParam().arguments).expect_warning("refused");
  do_in_notes(
      "mkdir $MNT/.snapshots/old; sed -i s/Ann/Bea/ $B; sed -i s/Ann/Private/ $A; ! sed -i s/:/=/ $A; rm $A");
  EXPECT_EQ(do_in_notes("storhfs forget $A"),
            "erased 2 changes from the history, and 1 refused save\nstill held by .snapshots/old\n");
  EXPECT_EQ(do_in_notes("rmdir $MNT/.snapshots/old; ls .deleted .versions"),
            ".deleted:\n\n.versions:\n" + nth_id(1).text() + '\n');
  EXPECT_THAT(all_history_bytes(), Not(HasSubstr("Private")));
  EXPECT_THAT(operations(), ElementsAre(R"(sed: update["name"])"));
}

TEST_P(KeptHistory, ForgetFollowsAMove) {
  mount(GetParam().arguments);
  do_in_notes(
      "sed -i s/Ann/Private/ $A; mv $A $MNT/archive; rm $MNT/archive/$A; storhfs forget $MNT/archive/$A");
  EXPECT_THAT(all_history_bytes(), Not(HasSubstr("Private")));
}

TEST_P(KeptHistory, TwoDaemonsAndACommandRecordAtOnce) {
  mount(GetParam().arguments);
  const Mount second(root, work / "second");
  do_in_notes(fmt::format(
      R"(count() {{ for n in {{1..30}}; do sed -i "s/\"logins\":[0-9]*/\"logins\":$n/" $1; done; }}
      count $A & first=$!; count {} & second=$!
      for n in {{1..30}}; do echo {{}} | storhfs put $STORE {} >/dev/null; done; wait $first; wait $second; sync .)",
      word(second / note_name(1)), word(notes())));
  EXPECT_THAT(history(), SizeIs(90));
  EXPECT_EQ(output_of(program() + " history --json " + word(second / notes())),
            do_in_notes("storhfs history --json ."));
}

class HistoryOfPages : public EditingTest {
 protected:
  [[nodiscard]] Finished storhfs(const std::string& arguments) const {
    return in_pages(program() + ' ' + arguments);
  }
};

TEST_F(HistoryOfPages, DiffReadsByFieldAndShortensAroundTheChange) {
  const auto page = [](const std::string& word, const std::string& more) {
    return record_text(
        nth_id(9), fmt::format(R"({{"body":"{0}\u00e9 {1} {0}",{2}}})", std::string(5000, 'x'), word, more));
  };
  pages.put(nth_id(9), page("old", R"("address":{"city":"Oslo"},"gone":[1, 2])"));
  mount();
  ASSERT_EQ(save(shown(nth_id(9)), page("new", R"("address":{"city":"Rome"},"price":35.0)")), 0);
  const std::string before(27, 'x');
  const std::string after(29, 'x');
  EXPECT_THAT(
      split_lines(storhfs("history . --diff").output),
      ElementsAre(MatchesRegex("operation [0-9a-f]{16}"), MatchesRegex("User:    .+"),
                  MatchesRegex("Date:    20.*Z"), "Command: mount_tests", "",
                  "update pages/" + nth_id(9).file_name(), "@@ body", "-…" + before + "é old " + after + "…",
                  "+…" + before + "é new " + after + "…", "@@ address.city", R"(-"Oslo")", R"(+"Rome")",
                  "@@ gone", "-[1,2]", "@@ price", "+35.0"));
}

TEST_F(HistoryOfPages, NamesAndValuesAreEscapedAndColourIsOnlyForATerminal) {
  mount();
  write_file(work / "odd", record_text(nth_id(9), R"({"\u001b[2Jk":"\u001b[2J\u009b\u202e\u007f"})"));
  do_in_pages(R"(cp /bin/cp $WORK/$'c\e[2Jp'; mkdir ../$'d\e[2J'; $WORK/c?\[2Jp $WORK/odd ../$'d\e[2J'/$NEW
                 sed -i 's/Jk":"/&x/' ../d?\[2J/$NEW)");
  for (const char* arguments :
       {"history ..", "history .. --diff", "history .. --json --diff", "undo .. --dry-run --since 1h"}) {
    const std::string output = storhfs(arguments).output;
    EXPECT_THAT(output, HasSubstr("[2J")) << arguments;
    const std::string right_to_left = {'\xe2', '\x80', '\xae'};
    for (const char* raw : {"\x1b", "\xc2\x9b", right_to_left.c_str(), "\x7f"})
      EXPECT_THAT(output, Not(HasSubstr(raw))) << arguments;
  }
  const std::string screen =
      do_in_pages("unset NO_COLOR; script -qec " + word(program() + " history .. --diff") + " /dev/null");
  EXPECT_THAT(screen, HasSubstr("\x1b[32m+"));
  EXPECT_THAT(screen, Not(HasSubstr("\x1b[2J")));
}

TEST_F(HistoryOfPages, AWrongPathIsNamed) {
  mount();
  do_in_pages("echo > note");
  for (const auto& [path, reason] :
       std::vector<std::pair<std::string, std::string>>{{"../pagse", "does not exist"},
                                                        {"note", "is a scratch file"},
                                                        {"../.snapshots", "has no history"},
                                                        {"$STORE", "is in no storhfs mount"}}) {
    const Finished finished = storhfs("history " + path + "/");
    EXPECT_EQ(finished.status, 1) << path;
    EXPECT_THAT(storhfs("history " + path).output, HasSubstr(reason));
  }
}

TEST_F(HistoryOfPages, AViewThatLacksAValueIsNotTheWholeCollection) {
  mount();
  do_in_pages("cp $GOOD $R");
  for (const char* arguments :
       {"forget .by/slug/$EMPTY", "forget .by", "undo .where/slug/eq", "history .last"}) {
    const Finished finished = storhfs(arguments);
    EXPECT_EQ(finished.status, 1) << arguments;
    EXPECT_THAT(finished.output, HasSubstr("is an unfinished view")) << arguments;
  }
  EXPECT_THAT(storhfs("history .").output, HasSubstr("cp  updated 1 record"));
  EXPECT_EQ(stored(0), good);
}

TEST_F(HistoryOfPages, ASymlinkMayNameARemovedRecord) {
  mount();
  do_in_pages("ln -s mnt/pages/$R $WORK/first; ln -s $WORK/first $WORK/second; ln -s loop $WORK/loop; rm $R");
  EXPECT_THAT(storhfs("history $WORK/second").output, HasSubstr("rm  deleted 1 record"));
  EXPECT_THAT(storhfs("history $WORK/loop").output, HasSubstr("Too many levels of symbolic links"));
}

TEST_F(HistoryOfPages, CommandsFollowTheLastSettingAndZeroRecordsNothing) {
  const std::string put = "echo {} | " + program() + " put $STORE pages";
  mount("-o history=0");
  do_in_pages("cp $GOOD $R; rm $OTHER; " + put);
  EXPECT_THAT(chapter_files(root), IsEmpty());
  EXPECT_EQ(storhfs("history .").output, "");
  mount("-o history=30d,history_size=1M");
  mount();
  do_in_pages(put);
  EXPECT_THAT(split_lines(storhfs("history .").output), SizeIs(1));
  EXPECT_EQ(read_file(root / ".storhfs/history/settings"), "storhfs-history 1\n2592000\n1073741824\n");
}

TEST_F(HistoryOfPages, CommandsKeepItWithinItsSizeWithoutAMount) {
  mount("-o history_size=16K");
  unmount();
  output_of(fmt::format(R"(for n in {{1..60}}; do printf '{{"n":"%0700d"}}' $n | {} put root notes; done)",
                        program()),
            work.path());
  std::uintmax_t size = 0;
  for (const fs::path& chapter : chapter_files(root)) size += fs::file_size(chapter);
  EXPECT_GT(size, 8'000);
  EXPECT_LT(size, 21'000);
}

TEST_F(HistoryOfPages, AnIdleMountRemovesWhatExpires) {
  mount("-o history=1s");
  do_in_pages("cp $GOOD $R");
  EXPECT_TRUE(eventually([&] { return chapter_files(root).empty(); }));
  EXPECT_EQ(storhfs("history .").output, "");
}

TEST_F(HistoryOfPages, IfItCannotBeWrittenChangesAreRefused) {
  write_file(root / ".storhfs/history", "a file is in the way");
  mount("-o unlink_delay=0").expect_warning("the history cannot be written");
  EXPECT_NE(save(shown(nth_id(0)), good), 0);
  EXPECT_EQ(stored(0), page_text(0));
  EXPECT_EQ(rejected(), good);
  EXPECT_NE(in_pages("rm $OTHER").status, 0);
  EXPECT_TRUE(is_stored(1));
  EXPECT_THAT(errors(), HasSubstr("pages: a removal was refused, because the history cannot be written"));
}

TEST_F(HistoryOfPages, ARemovalThatWasAcknowledgedGoesThroughAndSaysThatItIsUnrecorded) {
  write_file(root / ".storhfs/history", "a file is in the way");
  mount().expect_warning("the history cannot be written");
  do_in_pages("rm $OTHER; sync .");
  EXPECT_FALSE(is_stored(1));
  EXPECT_THAT(errors(), HasSubstr(nth_id(1).file_name() + ": removed for good, and cannot be undone"));
}

TEST_F(HistoryOfPages, DamageNeverStopsTheMount) {
  mount("-o history_size=1M");
  do_in_pages("cp $GOOD $R");
  unmount();
  output_of(R"(find . -type f -exec sh -c 'head -c 999 /dev/zero | tr "\0" "\377" > $0' {} \;)",
            root / ".storhfs/history");
  mount();
  do_in_pages("rm $OTHER; sync .");
  const Finished shown = storhfs("history .");
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(split_lines(shown.output),
              ElementsAre(HasSubstr("rm  deleted 1 record"), HasSubstr("is damaged")));
  EXPECT_EQ(storhfs("undo .").status, 0);
  EXPECT_EQ(stored(1), page_text(1));
}

TEST_F(HistoryOfPages, AReadOnlyMountShowsItAndChangesNothing) {
  mount();
  do_in_pages("cp $GOOD $R");
  for (const char* options : {"-o ro", "-o ro,zero_open"}) {
    mount(options);
    const auto before = file_tree(root);
    EXPECT_THAT(storhfs("history .").output, HasSubstr("cp  updated 1 record"));
    EXPECT_THAT(storhfs("undo . --dry-run").output, HasSubstr("would revert"));
    EXPECT_EQ(do_in_pages("cat .versions/$R/*"), page_text(0) + good);
    for (const char* command : {"undo .", "forget ."})
      EXPECT_THAT(storhfs(command).output, HasSubstr("is mounted read-only"));
    EXPECT_EQ(file_tree(root), before);
  }
}

TEST_F(HistoryOfPages, ARootThatIsNamedLikeACommandIsGivenAsAPath) {
  output_of("mkdir -p other history/inner", work.path());
  EXPECT_THAT(run(program() + " history other", work.path()).output, HasSubstr("is in no storhfs mount"));
  EXPECT_EQ(
      output_of(fmt::format("{0} ./history other; ls other; {0} unmount other", program()), work.path()),
      "inner\n");
}

TEST_F(HistoryOfPages, ADaemonOfTheApplicationsUserKnowsOfRootsCommands) {
  REQUIRE_ROOT();
  output_of("chown -R 33:33 .", root);
  output_of("echo {} | " + program() + " put root pages", work.path());
  const FileStat chapter = stat_path(chapter_files(root).at(0));
  EXPECT_EQ(chapter.uid, 33);
  EXPECT_EQ(chapter.permissions(), 0600);
}

}  // namespace
}  // namespace storhfs::test
