#include <fmt/format.h>

#include <csignal>

#include "tests/support/dice.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Undoing : public PeopleTest {
 protected:
  void SetUp() override {
    PeopleTest::SetUp();
    if (!IsSkipped()) mount(GetParam().arguments);
  }
  [[nodiscard]] std::string last_operation() const { return history("$MNT")[0]["op"]; }
  const std::string untouched = person(0) + person(1) + person(2);
};
INSTANTIATE_TEST_SUITE_P(Promise, Undoing, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(Undoing, EverythingCanBeUndone) {
  do_in_notes("sed -i s/Ann/Bea/ *; sync .");
  put_person(1, "Bea", "Oslo", 7);
  EXPECT_THAT(do_in_notes("storhfs undo ."),
              AllOf(HasSubstr("reverted " + note_name(1).string() + R"(: "name")"),
                    HasSubstr("took back 3 changes")));
  EXPECT_EQ(stored_notes(), person(0) + person(1, "Ann", "Oslo", 7) + person(2));
  EXPECT_EQ(do_in_notes("cat *"), stored_notes());

  const std::string undo = last_operation();
  put_person(2, "Ann", "Rome", 0);
  do_in_notes("storhfs undo . --op " + undo);
  EXPECT_EQ(stored_notes(), person(0, "Bea") + person(1, "Bea", "Oslo", 7) + person(2, "Bea", "Rome"));
  // The sed counts again, and so is the last operation.
  do_in_notes("storhfs undo .");
  EXPECT_EQ(stored_notes(), person(0) + person(1, "Ann", "Oslo", 7) + person(2, "Ann", "Rome"));
}

TEST_P(Undoing, ASecondPlainUndoGoesFurtherBack) {
  do_in_notes("sed -i s/Ann/Bea/ $A $B; rm $A; sed s/${B%.jsonc}/${NEW%.jsonc}/ $B > $NEW");
  for (const std::string& expected :
       {person(1, "Bea") + person(2), person(0, "Bea") + person(1, "Bea") + person(2), untouched})
    EXPECT_EQ(do_in_notes("storhfs undo . >/dev/null; cat *"), expected);
  EXPECT_EQ(stored_notes(), untouched);
  const Finished further = in_notes("storhfs undo .");
  EXPECT_EQ(further.status, 1);
  EXPECT_THAT(further.output, HasSubstr("nothing to undo"));
}

TEST_P(Undoing, ARecordWhoseFieldHasChangedSinceIsSkippedUnlessForced) {
  do_in_notes("sed -i s/Oslo/Rome/ $C; sed -i s/Ann/Bea/ $A $B; sync .");
  const std::string first = history()[1]["op"];
  put_person(1, "Cy", "Oslo", 7);
  const Finished skipping = in_notes("storhfs undo .");
  EXPECT_EQ(skipping.status, 1);
  EXPECT_THAT(skipping.output, HasSubstr("skipped " + note_name(1).string() + R"(: "name" changed since)"));
  EXPECT_EQ(stored_notes(), person(0) + person(1, "Cy", "Oslo", 7) + person(2, "Ann", "Rome"));
  const Finished again = in_notes("storhfs undo .");
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.output, AllOf(HasSubstr("skipped " + note_name(1).string()),
                                  HasSubstr("to go further back, give --op " + first)));
  do_in_notes("storhfs undo . --force");
  EXPECT_EQ(stored_notes(), person(0) + person(1, "Ann", "Oslo", 7) + person(2, "Ann", "Rome"));
}

TEST_P(Undoing, ASkippedRecordIsTriedAgainOnceTheObstacleIsGone) {
  do_in_notes("sed -i s/Oslo/Rome/ $C; sed -i s/Ann/Bea/ $A; sync .");
  put_person(0, "Cy", "Oslo", 0);
  EXPECT_EQ(in_notes("storhfs undo .").status, 1);
  put_person(0, "Bea", "Oslo", 0);
  do_in_notes("storhfs undo .");
  EXPECT_EQ(stored_notes(), person(0) + person(1) + person(2, "Ann", "Rome"));
}

TEST_P(Undoing, OnlyTheFieldsThatHaveChangedSinceAreSkipped) {
  do_in_notes("sed -i s/Oslo/Rome/ $C; sed -i 's/Ann/Bea/; s/Oslo/Rome/' $A; sync .");
  put_person(0, "Bea", "Bern", 0);
  for (int run = 0; run < 2; ++run) {
    const Finished partly = in_notes("storhfs undo .");
    EXPECT_EQ(partly.status, 1);
    EXPECT_THAT(partly.output, HasSubstr(R"(city" changed since)"));
    EXPECT_EQ(stored_notes(), person(0, "Ann", "Bern") + person(1) + person(2, "Ann", "Rome"));
  }
  do_in_notes("storhfs undo . --force; storhfs undo .");
  EXPECT_EQ(stored_notes(), untouched);
}

TEST_P(Undoing, WhatTheApplicationHasMadeOrChangedIsNeverRemovedOrReplaced) {
  do_in_notes("sed s/${B%.jsonc}/${NEW%.jsonc}/ $B > $NEW; rm $A; sync .");
  put_person(9, "Ann", "Oslo", 1);
  put_person(0, "Other", "Oslo", 0);
  const std::string before = stored_notes();
  const Finished finished = in_notes("storhfs undo . --since 1h --json 2>/dev/null");
  EXPECT_EQ(finished.status, 1);
  const auto report = nlohmann::json::parse(finished.output);
  EXPECT_THAT(report["skipped"], SizeIs(2));
  EXPECT_THAT(report["changes"], IsEmpty());
  EXPECT_EQ(stored_notes(), before);
}

TEST_P(Undoing, AChangeThatIsGoneAlreadyCountsAsUndone) {
  do_in_notes("sed -i s/Oslo/Rome/ $B; sed -i s/Ann/Bea/ $A; sync .");
  put_person(0, "Ann", "Oslo", 0);
  EXPECT_THAT(do_in_notes("storhfs undo ."), HasSubstr("took back 0 changes, 1 needless"));
  EXPECT_EQ(stored_note(1), person(1, "Ann", "Rome"));
  do_in_notes("storhfs undo .");
  EXPECT_EQ(stored_notes(), untouched);
}

TEST_P(Undoing, APathNarrowsItAndADryRunChangesNothing) {
  do_in_notes("sed -i s/Ann/Bea/ *; sync .");
  EXPECT_THAT(do_in_notes("storhfs undo . --dry-run"), HasSubstr("would take back 3 changes"));
  EXPECT_THAT(history(), SizeIs(1));
  do_in_notes("storhfs undo $B; storhfs undo .last/1");
  EXPECT_EQ(stored_notes(), person(0, "Bea") + person(1) + person(2));
  EXPECT_THAT(do_in_notes("storhfs undo ."), HasSubstr("took back 1 change,"));
  EXPECT_EQ(stored_notes(), untouched);
}

TEST_P(Undoing, AMoveGoesBackFromEitherEnd) {
  for (const char* end : {".", "$MNT/archive"}) {
    do_in_notes(fmt::format("mv $A $B $MNT/archive; storhfs undo {}", end));
    EXPECT_EQ(stored_notes(), untouched);
    EXPECT_EQ(do_in_notes("ls $MNT/archive"), "");
  }
  do_in_notes("mv $A $MNT/archive");
  put_person(0, "Other", "Oslo", 0);
  EXPECT_EQ(in_notes("storhfs undo .").status, 1);
  EXPECT_EQ(read_file(archive.path_of(nth_id(0))), person(0));
}

TEST_P(Undoing, AMoveStaysWholeIfTheRecordHasChangedOrGoneSince) {
  do_in_notes("mv $A $B $MNT/archive");
  archive.put(nth_id(0), person(0, "Ann", "Oslo", 1));
  archive.remove(nth_id(1));
  EXPECT_THAT(in_notes("storhfs undo .").output, HasSubstr("took back 0 changes, 4 skipped"));
  EXPECT_EQ(stored_notes(), person(2));
}

TEST_P(Undoing, ACollectionThatWasRemovedReturns) {
  const std::string description = read_file(mnt / "notes/.collection.json");
  fs::permissions(root / "notes", fs::perms(0750));
  output_of("rm -r notes; " + program() + " undo notes", mnt);
  EXPECT_EQ(read_file(mnt / "notes/.collection.json"), description);
  EXPECT_EQ(stat_path(root / "notes").permissions(), 0750);
  EXPECT_EQ(do_in_notes("cat *"), untouched);
}

TEST_P(Undoing, ItWaitsForTheApplicationsLock) {
  do_in_notes("sed -i s/Ann/Bea/ $A; sync .");
  UniqueFd lock = lock_notes();
  Process undo(program() + " undo .", mnt / notes());
  ASSERT_TRUE(eventually([&] { return undo.output().starts_with("undoing"); }));
  put_person(0, "Bea", "Oslo", 1);
  lock = UniqueFd();
  EXPECT_EQ(undo.wait().status, 0);
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Oslo", 1));
}

TEST_P(Undoing, ItGoesOnAfterCtrlZ) {
  do_in_notes("sed -i s/Ann/Bea/ *; sync .");
  UniqueFd lock = lock_notes();
  Process undo("exec " + program() + " undo .", mnt / notes());
  ASSERT_TRUE(eventually(
      [&] { return undo.output().starts_with("undoing") && flock_waits(mounted().daemon()) > 0; }));
  {
    const Paused stopped(undo);
    lock = UniqueFd();
  }
  EXPECT_THAT(undo.wait().output, HasSubstr("took back 3 changes"));
  EXPECT_EQ(stored_notes(), untouched);
}

TEST_P(Undoing, CtrlCEndsItsWaitForTheLock) {
  do_in_notes("sed -i s/Ann/Bea/ *; sync .");
  const UniqueFd lock = lock_notes();
  Process undo("exec " + program() + " undo .", mnt / notes());
  ASSERT_TRUE(eventually(
      [&] { return undo.output().starts_with("undoing") && flock_waits(mounted().daemon()) > 0; }));
  undo.signal(SIGTERM);
  const Finished finished = undo.wait();
  EXPECT_EQ(finished.status, 128 + SIGTERM);
  EXPECT_THAT(finished.output,
              AllOf(HasSubstr("took back 0 changes"), HasSubstr("stopped with 3 records to go")));
}

TEST_P(Undoing, RemovalsInTheirDelayAreChosenLikeOthers) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  do_in_notes("rm $A; sed -i s/Ann/Bea/ $B; rm $B $C");
  EXPECT_THAT(do_in_notes("storhfs undo $B"), HasSubstr("took back 1 change,"));
  EXPECT_EQ(do_in_notes("cat *"), person(1, "Bea"));
  do_in_notes("storhfs undo .");
  EXPECT_EQ(do_in_notes("cat *"), person(1, "Bea") + person(2));
  do_in_notes("storhfs undo . --since 1h; sync .");
  EXPECT_EQ(stored_notes(), untouched);
}

/// One command that changes something, whatever state the notes are in.
std::string random_command(Dice& dice, int serial, bool is_queue) {
  const std::string name = nth_id(dice.below(5)).file_name();
  const std::string fresh =
      fmt::format(R"(printf '{{"id":"{}", /* {} */ "data":{{"name":"n{}","p":35.0}}}}')",
                  name.substr(0, RecordId::kTextSize), serial, serial);
  const auto or_else_save = [&](const std::string& command) {
    return fmt::format("if [ -e {0} ]; then {1}; else {2} | dd of={0} status=none; fi", name, command, fresh);
  };
  switch (dice.below(6)) {
    case 0:
      return or_else_save(fmt::format(R"(sed -i 's/"name":"/&{}/' *.jsonc)", serial));
    case 1:
      return or_else_save("rm " + name);
    case 2:
      return or_else_save(
          fmt::format(R"(sed 's|/\*.*\*/||' {0} | jq '.data.o.k{1} = [1]' > tmp; mv tmp {0})", name, serial));
    case 3:
      return or_else_save(fmt::format("mv {} $MNT/archive", name));
    case 4:
      return or_else_save(is_queue ? fmt::format("mv {} ../{}", name, dice.one_in(2) ? "done" : "processing")
                                   : "rm *.jsonc");
    default:
      return fresh + " | dd status=none of=" + name;
  }
}

TEST_P(Undoing, AfterAnyRunOfOperationsItGivesTheEarlierBytes) {
  const auto state = [&] { return do_in_notes("cd $MNT; grep -r '' notes archive | sort"); };
  for (std::uint64_t seed = 0; seed < rounds(4) && !HasFailure(); ++seed) {
    Dice dice(seed);
    Names states;
    std::string script;
    for (int serial = 0; serial < 10; ++serial) {
      states.push_back(state());
      const std::string command = random_command(dice, serial, GetParam().engine == Engine::kQueue);
      script += command + '\n';
      do_in_notes(command + "; sync .");
    }
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, script));
    const std::string last = state();
    do_in_notes("storhfs undo $MNT --since 1h");
    EXPECT_EQ(state(), states.front());
    do_in_notes("storhfs undo $MNT --op " + last_operation());
    EXPECT_EQ(state(), last);
    for (; !states.empty(); states.pop_back()) {
      do_in_notes("storhfs undo $MNT");
      ASSERT_EQ(state(), states.back()) << states.size();
    }
    do_in_notes("storhfs forget $MNT");
  }
}

class UndoingPages : public EditingTest {
 protected:
  [[nodiscard]] Finished undo(const std::string& arguments = ".") const {
    return in_pages(program() + " undo " + arguments);
  }
};

TEST_F(UndoingPages, UniqueValuesAreJudgedOnTheFinalState) {
  mount();
  do_in_pages("sed -i s/page-0/spare/ $R; sed -i s/page-1/page-0/ $OTHER; sed -i s/spare/page-1/ $R");
  EXPECT_EQ(undo(". --since 1h --dry-run").status, 0);
  EXPECT_EQ(undo(". --since 1h").status, 0);
  EXPECT_EQ(stored(0) + stored(1), page_text(0) + page_text(1));
}

TEST_F(UndoingPages, AUniqueValueThatIsTakenSinceKeepsItsRecordOut) {
  mount("-o unlink_delay=0");
  do_in_pages("rm $R $OTHER");
  ASSERT_EQ(save(shown(nth_id(9)), record_text(nth_id(9), R"({"slug":"page-0"})")), 0);
  const std::string removal = do_in_pages(program() + " history $R | cut -c-16");
  for (const char* flag : {"--dry-run", "--force"}) {
    const Finished finished = undo(fmt::format("{} . --op {}", flag, removal));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.output, HasSubstr(R"("slug" must be unique)"));
  }
  EXPECT_FALSE(is_stored(0));
  EXPECT_EQ(stored(1), page_text(1));
}

TEST_F(UndoingPages, ARecordReturnsOnceTheOneThatWasMovedInHasLeftWithItsValue) {
  OutsideWriter(root / "drafts").put(nth_id(9), record_text(nth_id(9), R"({"slug":"page-0"})"));
  mount();
  do_in_pages("rm $R; mv ../drafts/$NEW .");
  EXPECT_EQ(undo(". --since 1h").status, 0);
  EXPECT_EQ(stored(0), page_text(0));
  EXPECT_FALSE(is_stored(9));
}

TEST_F(UndoingPages, AChainOfUniqueValuesThatIsBlockedAtItsEndIsSkippedWhole) {
  mount();
  do_in_pages("sed -i s/page-2/page-3/ " + nth_id(2).file_name() +
              "; sed -i s/page-1/page-2/ $OTHER; sed -i s/page-0/page-1/ $R");
  const Mount application(root, work / "second", "-o history=0");
  ASSERT_EQ(
      save(application / "pages" / nth_id(9).file_name(), record_text(nth_id(9), R"({"slug":"page-0"})")), 0);
  for (const char* flag : {"--dry-run", ""})
    EXPECT_THAT(undo(fmt::format(". --since 1h {}", flag)).output, HasSubstr(" 0 changes, 3 skipped"));
}

TEST_F(UndoingPages, AMovedRecordStaysIfTheCallerCannotBringItBack) {
  REQUIRE_ROOT();
  OutsideWriter(root / "private").put(nth_id(9));
  output_of("chmod -R a+rwX .; chmod 700 private; cp " + program() + " ../storhfs", root);
  mount("-o allow_other");
  do_in_pages("mv ../private/$NEW .");
  EXPECT_EQ(in_pages(as_user(2001) + "$WORK/storhfs undo . --user root").status, 1);
  EXPECT_TRUE(is_stored(9));
}

TEST_F(UndoingPages, AChapterThatIsNotRootsCannotGiveAFileAway) {
  REQUIRE_ROOT();
  output_of("chown -R 33:33 .; chown 5:5 " + word(pages.path_of(nth_id(0))), root);
  mount("-o unlink_delay=0");
  do_in_pages("rm $R; chown -R 33 $STORE/.storhfs/history");
  EXPECT_EQ(undo().status, 0);
  EXPECT_EQ(do_in_pages("stat -c %u:%g $R"), "33:33\n");
}

TEST_F(UndoingPages, ADeletedRecordReturnsWithItsOwnerAndMode) {
  REQUIRE_ROOT();
  const fs::path record = pages.path_of(nth_id(0));
  output_of("chown 33:34 " + word(record) + "; chmod 604 " + word(record));
  mount();
  do_in_pages("rm $R");
  EXPECT_EQ(undo().status, 0);
  EXPECT_EQ(do_in_pages("stat -c '%u:%g %a' $R"), "33:34 604\n");
}

TEST_F(UndoingPages, IndexesGoBackAlsoAfterRmOfTheCollection) {
  mount();
  const std::string description = read_file(mnt / "pages/.collection.json");
  do_in_pages(
      R"(echo '{"engine":"doc"}' | dd status=none of=.collection.json; sed -i s/page-1/page-0/ $OTHER)");
  EXPECT_EQ(undo(". --since 1h").status, 0);
  EXPECT_EQ(read_file(mnt / "pages/.collection.json"), description);
  output_of("rm -r pages; " + program() + " undo .", mnt);
  EXPECT_EQ(read_file(mnt / "pages/.collection.json"), description);
  EXPECT_EQ(stored(1), page_text(1));
}

class ForeseeingAnUndo : public UndoingPages {
 protected:
  void SetUp() override {
    UndoingPages::SetUp();
    if (IsSkipped()) return;
    mount();
    write_file(work / "indexed", read_file(mnt / "pages/.collection.json"));
    write_file(work / "plain", R"({"engine":"doc"})");
  }
  void describe(const std::string& name) const {
    do_in_pages(fmt::format("dd status=none if=$WORK/{} of=.collection.json", name));
  }
  void put_unrecorded(std::uint64_t number, const std::string& data) const {
    const Mount application(root, work / "second", "-o history=0");
    ASSERT_EQ(save(application / "pages" / nth_id(number).file_name(), record_text(nth_id(number), data)), 0);
  }
  /// Expects `summary` of the dry run and of the undo itself. Returns the dry run's output.
  std::string expect_both(const std::string& summary, const std::string& path = ".") const {
    const Finished foreseen = undo(path + " --since 1h --dry-run");
    const Finished done = undo(path + " --since 1h");
    EXPECT_THAT(foreseen.output, HasSubstr("would take back " + summary));
    EXPECT_THAT(done.output, HasSubstr("took back " + summary));
    EXPECT_EQ(foreseen.status, done.status);
    return foreseen.output;
  }
};

TEST_F(ForeseeingAnUndo, AUniqueIndexCannotComeBackOverEqualValues) {
  describe("plain");
  put_unrecorded(9, R"({"slug":"page-0"})");
  EXPECT_THAT(expect_both("0 changes, 1 skipped"), HasSubstr(R"(the field "slug" cannot be unique)"));
}

TEST_F(ForeseeingAnUndo, AUniqueIndexComesBackAfterTheRecords) {
  describe("plain");
  do_in_pages("sed -i s/page-1/page-0/ $OTHER");
  expect_both("2 changes");
}

TEST_F(ForeseeingAnUndo, AUniqueIndexThatIsBackKeepsARecordOut) {
  do_in_pages("rm $R; sync .");
  describe("plain");
  put_unrecorded(9, R"({"slug":"page-0"})");
  EXPECT_THAT(expect_both("1 change, 1 skipped"), HasSubstr(R"("slug" must be unique)"));
}

TEST_F(ForeseeingAnUndo, AUniqueIndexThatGoesKeepsNoRecordOut) {
  describe("plain");
  do_in_pages("sed -i s/page-1/page-0/ $OTHER; " + program() + " forget .; rm $OTHER; sync .");
  describe("indexed");
  expect_both("2 changes");
}

TEST_F(ForeseeingAnUndo, ACollectionGoesOnlyIfItIsLeftEmpty) {
  do_in_pages(R"(for name in one two; do mkdir ../$name; echo '{"engine":"log"}' > ../$name/.collection.json
                 cp $R ../$name; done)");
  {
    const Mount application(root, work / "second", "-o history=0");
    ASSERT_EQ(save(application / "two" / nth_id(9).file_name(), record_text(nth_id(9))), 0);
  }
  expect_both("2 changes", "../one");
  expect_both("1 change, 1 skipped", "../two");
}

TEST_F(UndoingPages, ItSaysToTryAgainOnlyWhereThatCanHelp) {
  const auto advises_repeating = HasSubstr("repeat the command");
  for (std::uint64_t number = 0; number < 2; ++number)
    queue_event(root / "jobs", "enqueue", nth_id(number), R"(,"payload":{"a":1})");
  mount();
  do_in_pages("cp $GOOD $R; sed -i s/:1/:2/ ../jobs/pending/$R");
  queue_event(root / "jobs", "claim", nth_id(0));
  EXPECT_THAT(undo("..").output, AllOf(HasSubstr("a worker has moved the job"),
                                       HasSubstr("to go further back"), testing::Not(advises_repeating)));
  do_in_pages("mv ../jobs/pending/$OTHER ../jobs/done/");
  EXPECT_THAT(undo("..").output, AllOf(HasSubstr("brings it back"), testing::Not(advises_repeating)));

  do_in_pages("rm $OTHER; sync .");
  const Mount application(root, work / "second", "-o history=0");
  ASSERT_EQ(
      save(application / "pages" / nth_id(9).file_name(), record_text(nth_id(9), R"({"slug":"page-1"})")), 0);
  EXPECT_THAT(undo(". --dry-run").output, AllOf(HasSubstr("1 skipped"), testing::Not(advises_repeating)));
  EXPECT_THAT(undo().output, advises_repeating);
}

TEST_F(UndoingPages, AJobThatAWorkerHasMovedIsLeftAloneEvenByForce) {
  for (std::uint64_t number = 0; number < 2; ++number)
    queue_event(root / "jobs", "enqueue", nth_id(number), R"(,"payload":{"a":1})");
  mount();
  do_in_pages("sed -i s/:1/:2/ ../jobs/pending/*");
  queue_event(root / "jobs", "claim", nth_id(0));
  const Finished finished = undo("../jobs --force");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output,
              HasSubstr(nth_id(0).file_name() + ": a worker has moved the job to processing/"));
  EXPECT_EQ(do_in_pages("cat ../jobs/{processing,pending}/*"),
            record_text(nth_id(0), R"({"a":2})") + record_text(nth_id(1)));
}

TEST_F(UndoingPages, AJobThatAWorkerHasClaimedAfterARequeueStaysWithIt) {
  queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
  mount();
  do_in_pages("mv ../jobs/pending/$R ../jobs/processing/");
  queue_event(root / "jobs", "requeue", nth_id(0));
  queue_event(root / "jobs", "claim", nth_id(0));
  // An edit that is taken back must not hide the worker's claim.
  do_in_pages("sed -i s/:1/:2/ ../jobs/processing/$R");
  EXPECT_EQ(undo("../jobs").status, 0);
  mount();
  const Finished finished = undo("../jobs --force");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("a worker has taken the job since"));
  EXPECT_EQ(do_in_pages("cat ../jobs/processing/*"), record_text(nth_id(0)));
}

TEST_F(UndoingPages, AFinishedJobComesBackOnlyByItsOperation) {
  queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
  mount();
  do_in_pages("mv ../jobs/pending/$R ../jobs/done/");
  const std::string finishing = do_in_pages(program() + " history ../jobs | head -c16");
  for (const char* flags : {"", "--since 1h", "--since 1h --force"}) {
    const Finished finished = undo(fmt::format("../jobs {}", flags));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.output, HasSubstr(fmt::format("--op {} brings it back", finishing)));
    EXPECT_EQ(do_in_pages("ls ../jobs/pending"), "");
  }
  EXPECT_EQ(undo("../jobs --op " + finishing).status, 0);
  EXPECT_EQ(do_in_pages("cat ../jobs/pending/*"), record_text(nth_id(0)));
}

TEST_F(UndoingPages, AJobThatHasRunAndLeftTheQueueDoesNotComeBack) {
  for (std::uint64_t number = 0; number < 2; ++number)
    queue_event(root / "jobs", "enqueue", nth_id(number), R"(,"payload":{"a":1})");
  mount();
  do_in_pages("rm ../jobs/pending/$R");
  EXPECT_EQ(undo("../jobs --since 1h").status, 0);
  queue_event(root / "jobs", "claim", nth_id(0));
  queue_event(root / "jobs", "complete", nth_id(0), R"(,"done":false)");
  do_in_pages("mv ../jobs/pending/$OTHER ../jobs/processing/; rm ../jobs/processing/$OTHER");
  EXPECT_THAT(undo("../jobs --since 1h").output, HasSubstr("took back 0 changes, 2 skipped"));
  EXPECT_EQ(do_in_pages("find ../jobs/*/ -type f"), "");
}

TEST_F(UndoingPages, AMoveOntoAnotherRecordGoesBackWholeOrNotAtAll) {
  const OutsideWriter drafts(root / "drafts");
  drafts.put(nth_id(0));
  mount();
  do_in_pages("mv $R ../drafts/");
  const Mount application(root, work / "second", "-o history=0,unlink_delay=0");
  const fs::path clashing = application / "pages" / nth_id(9).file_name();
  ASSERT_EQ(save(clashing, record_text(nth_id(9), R"({"slug":"page-0"})")), 0);
  EXPECT_THAT(undo().output, HasSubstr("took back 0 changes, 2 skipped"));
  EXPECT_EQ(read_file(drafts.path_of(nth_id(0))), page_text(0));
  fs::remove(clashing);
  EXPECT_EQ(undo().status, 0);
  EXPECT_EQ(stored(0) + read_file(drafts.path_of(nth_id(0))), page_text(0) + record_text(nth_id(0)));
}

TEST_F(UndoingPages, AnOperationThatHasPartlyExpiredNeedsForce) {
  OutsideWriter(root / "many").fill(100);
  mount("-o history_size=16K");
  do_in_pages(R"(sed -i 's/"a":1/"a":2/' ../many/*)");
  const Finished refused = undo("../many");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("has partly expired"));
  EXPECT_EQ(read_file(mnt / "many/.by/a/1/.count"), "0\n");
  EXPECT_EQ(undo("../many --force").status, 0);
  EXPECT_EQ(read_file(mnt / "many" / nth_id(99).file_name()), record_text(nth_id(99)));
}

TEST_F(UndoingPages, WithTheHistoryOffAPlainUndoDoesNotTakeAnOlderOperation) {
  mount();
  do_in_pages("cp $GOOD $R");
  mount("-o history=0");
  do_in_pages("rm $OTHER");
  const Finished plain = undo();
  EXPECT_EQ(plain.status, 1);
  EXPECT_THAT(plain.output, HasSubstr("the history is off"));
  EXPECT_EQ(stored(0), good);
  EXPECT_EQ(undo(". --since 1h").status, 0);
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(UndoingPages, AnUnknownOperationIsNamed) {
  mount();
  do_in_pages("cp $GOOD $R");
  EXPECT_THAT(undo(". --op abc").output,
              HasSubstr("nothing to undo under .: operation 0000000000000abc has no change there"));
}

TEST_F(UndoingPages, APlainUndoTakesTheCallersOwnOperation) {
  REQUIRE_ROOT();
  output_of("chmod -R a+rwX .; cp " + program() + " ../storhfs", root);
  mount("-o allow_other");
  const auto as = [&](unsigned user, const std::string& command) {
    return do_in_pages(as_user(user) + command);
  };
  as(2001, "cp $GOOD $R");
  as(2002, "rm $OTHER");
  EXPECT_THAT(as(2001, "$WORK/storhfs history ."), AllOf(HasSubstr("2002  rm"), HasSubstr("2001  cp")));
  as(2001, "$WORK/storhfs undo .");
  EXPECT_EQ(do_in_pages("cat *"), page_text(0) + page_text(2));
  as(2001, "$WORK/storhfs undo . --user 2002");
  EXPECT_EQ(stored(1), page_text(1));
}

}  // namespace
}  // namespace storhfs::test
