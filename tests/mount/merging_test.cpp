#include <fmt/format.h>

#include <array>
#include <thread>

#include "tests/support/open_file.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Merging : public PeopleTest {
 protected:
  Mount& mount_as_set(const std::string& more = "") { return mount(GetParam().arguments + ' ' + more); }
  /// This process reads person 0, and the application then counts a login.
  void read_and_be_overtaken() const {
    ASSERT_EQ(read_file(note(0)), person(0));
    put_person(0, "Ann", "Oslo", 1);
  }
  void expect_stored(const std::string& bytes) const {
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), bytes);
    EXPECT_EQ(read_file(note(0)), bytes);
  }
  /// Runs a script that calls `overtake` where the application is to count a login.
  void overtake_script(const std::string& script) const {
    write_file(work / "overtake",
               "#!/bin/sh\n: > $WORK/waiting; until [ -e $WORK/overtaken ]; do sleep 0.01; done\n");
    fs::permissions(work / "overtake", fs::perms::owner_all);
    const std::jthread application([&] {
      EXPECT_TRUE(eventually([&] { return fs::exists(work / "waiting"); }));
      put_person(0, "Ann", "Oslo", 1);
      write_file(work / "overtaken", "");
    });
    do_in_notes("PATH=$WORK:$PATH\n" + script);
  }
};
INSTANTIATE_TEST_SUITE_P(Promise, Merging, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(Merging, NoBlindReverts) {
  mount_as_set();
  read_and_be_overtaken();
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  // The buffer lacks the login, also at the next save and at one that changes nothing.
  EXPECT_EQ(save(note(0), person(0, "Bea", "Rome")), 0);
  EXPECT_EQ(save(note(0), person(0, "Bea", "Rome")), 0);
  expect_stored(person(0, "Bea", "Rome", 1));
  EXPECT_EQ(errors(), "");
}

TEST_P(Merging, TheBaseIsOfTheProcessAndNotOfTheThread) {
  mount_as_set();
  std::jthread([&] { read_and_be_overtaken(); }).join();
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AFileThatIsReadAndWrittenThroughOneDescriptorIsMerged) {
  mount_as_set();
  OpenFile file(note(0), O_RDWR);
  ASSERT_EQ(file.read(), person(0));
  put_person(0, "Ann", "Oslo", 1);
  EXPECT_EQ(file.rewrite(person(0, "Bea")), 0);
  EXPECT_EQ(file.close(), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, ARenamedFileHasTheBaseOfItsWriter) {
  mount_as_set();
  overtake_script(R"(sh -c 'jq -c ".data.name = \"Bea\"" $A > tmp'; overtake; mv tmp $A)");
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AFilterThatChangedNothingChangesNothing) {
  mount_as_set();
  overtake_script("sed -i -e '1e overtake' -e s/nobody/somebody/ $A");
  expect_stored(person(0, "Ann", "Oslo", 1));
  EXPECT_THAT(history(), testing::IsEmpty());
}

TEST_P(Merging, AProcessThatHoldsNothingStoresItsBytes) {
  mount_as_set();
  write_file(work / "first", person(0, "Ann", "Bern"));
  write_file(work / "second", person(0, "Ann", "Rome"));
  do_in_notes(R"sh(echo "$(< $WORK/first)" > $A; sed -i s/Ann/Bea/ $A; echo "$(< $WORK/second)" > $A)sh");
  expect_stored(person(0, "Ann", "Rome"));
}

TEST_P(Merging, APipelineIsRefusedOnceIfTheRecordChangesUnderIt) {
  mount_as_set().expect_warning("refused");
  overtake_script("cat $A > $WORK/old; overtake; ! cp $WORK/old $A");
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Oslo", 1));
  do_in_notes("cp $WORK/old $A");
  expect_stored(person(0));
}

TEST_P(Merging, APipelineIsRefusedEvenIfItsSessionOnceWroteTheNewValue) {
  mount_as_set().expect_warning("refused");
  overtake_script(R"(sed -i 's/logins":0/logins":1/' $A; setsid -w sh -c 'storhfs update $A --set logins=0'
    sed s/Ann/Bea/ $A > $WORK/new; overtake; until grep -q 'logins":1' <(setsid -w cat $A); do :; done
    ! cp $WORK/new $A)");
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Oslo", 1));
}

TEST_P(Merging, APipelineStaysGuardedAfterTheRefusalOfAField) {
  mount_as_set().expect_warning("refused");
  do_in_notes(R"(sed s/Ann/Bea/ $A > $WORK/new; setsid -w storhfs update $A --set city=Bern --set logins=1
    echo Rome > $WORK/city; F=.field/city/${A%.*}.txt
    ! cp $WORK/city $F && cp $WORK/city $F && ! cp $WORK/new $A)");
  expect_stored(person(0, "Ann", "Rome", 1));
}

TEST_P(Merging, AWriteThroughAnotherFileOfTheRecordIsNoOtherWriter) {
  mount_as_set();
  do_in_notes(R"(F=.field/name/${A%.jsonc}.txt; cat $F; storhfs update $A --set name=Cy; echo Di > $F
    read -r old < $A; echo Ed > $F; read -r _ < $A; echo "${old/Oslo/Rome}" > $A)");
  expect_stored(person(0, "Di", "Rome"));
}

TEST_P(Merging, AChangeBackToAValueThatTheWriterOnceSavedIsAConflict) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  ASSERT_EQ(save(note(0), person(0, "Ann", "Oslo", 1)), 0);
  ASSERT_EQ(sync_errno(mnt), 0);
  put_person(0, "Ann", "Oslo", 2);
  ASSERT_TRUE(eventually([&] { return read_file(note(0)) == person(0, "Ann", "Oslo", 2); }));
  put_person(0, "Ann", "Oslo", 1);
  EXPECT_EQ(save(note(0), person(0, "Ann", "Oslo", 3)), EBADMSG);
  expect_stored(person(0, "Ann", "Oslo", 1));
}

TEST_P(Merging, AStaleTextAfterASecondReadIsRefusedEveryTime) {
  mount_as_set().expect_warning("refused");
  read_and_be_overtaken();
  ASSERT_TRUE(eventually([&] { return read_file(note(0)) != person(0); }));
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  expect_stored(person(0, "Ann", "Oslo", 1));

  // Through the descriptor that read the record, there is no doubt.
  OpenFile file(note(0), O_RDWR);
  ASSERT_EQ(file.read(), person(0, "Ann", "Oslo", 1));
  EXPECT_EQ(file.rewrite(person(0, "Bea")), 0);
  EXPECT_EQ(file.close(), 0);
  expect_stored(person(0, "Bea"));
}

TEST_P(Merging, AValueThatBothHaveSetShowsNoReload) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  put_person(0, "Bea", "Oslo", 1);
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AnOwnValueThatWasOverwrittenIsNotLeftAlone) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  ASSERT_EQ(save(note(0), person(0, "Bea")), 0);
  ASSERT_EQ(sync_errno(mnt), 0);
  put_person(0, "Cy", "Oslo", 0);
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea"));
}

TEST_P(Merging, AnEditOfCommentsIsNoRollback) {
  mount_as_set();
  read_and_be_overtaken();
  EXPECT_EQ(save(note(0), person(0) + "// seen\n"), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Oslo", 1));
  EXPECT_EQ(read_file(note(0)).ends_with("// seen\n"), GetParam().engine == Engine::kDocuments);
}

TEST_P(Merging, ARecordThatTheSessionRemovedCanBeWrittenAgain) {
  mount_as_set();
  overtake_script(R"(sed s/Ann/Bea/ $A > tmp; overtake; rm $A; sync .; mv tmp $A)");
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AnEarlierRemovalByTheSessionDoesNotExcuseSomeoneElses) {
  mount_as_set().expect_warning("refused");
  fs::remove(note(0));
  ASSERT_EQ(sync_errno(mnt), 0);
  put_person(0, "Ann", "Oslo", 0);
  ASSERT_TRUE(eventually([&] { return read_file(note(0)) == person(0); }));
  do_in_notes("setsid -w rm $A; sync .");
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_FALSE(fs::exists(note(0)));
}

TEST_P(Merging, WhatIsMovedAsideAndEditedDoesNotRevertTheApplication) {
  mount_as_set().expect_warning("refused");
  overtake_script(R"(mv $A aside; sync .; overtake; until test -e $A; do :; done; sed -i s/Ann/Bea/ aside
    ! mv aside $A)");
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Oslo", 1));
}

TEST_P(Merging, AnAppendDoesNotBringBackADeletedRecord) {
  mount_as_set().expect_warning("refused");
  const Mount other(root, work / "other");
  OpenFile file(note(0), O_WRONLY | O_APPEND);
  fs::remove(work / "other" / notes() / nth_id(0).file_name());
  ASSERT_EQ(sync_errno(work / "other"), 0);
  std::ignore = file.write("// checked\n");
  EXPECT_EQ(file.close(), EBADMSG);
  EXPECT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
}

TEST_P(Merging, AnEditorCanSaveARecordThatHasLeftItsView) {
  mount_as_set();
  const fs::path in_view = mnt / notes() / ".by/logins/0" / nth_id(0).file_name();
  ASSERT_EQ(read_file(in_view), person(0));
  put_person(0, "Ann", "Oslo", 1);
  ASSERT_TRUE(eventually([&] { return !fs::exists(in_view); }));
  OpenFile file(in_view, O_WRONLY | O_CREAT);  // As vim does, which truncates afterwards.
  EXPECT_EQ(file.write(person(0, "Bea")), 0);
  EXPECT_EQ(file.close(), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, ACommandOfTheSessionIsNoOtherWriter) {
  mount_as_set();
  do_in_notes("cat $A > $WORK/old; storhfs update $A --set name=Bea; cp $WORK/old $A");
  expect_stored(person(0));
}

TEST_P(Merging, ARollbackTakesBackAnObjectThatTheSessionBuiltInSteps) {
  mount_as_set();
  do_in_notes(R"(read -r old < $A; storhfs update $A --set 'o={"x":1}'; storhfs update $A --set o.x=2
    echo "$old" > $A)");
  expect_stored(person(0));
}

TEST_P(Merging, WhatAProcessHoldsSurvivesARemount) {
  mount_as_set();
  ASSERT_EQ(read_file(note(0)), person(0));
  unmount();
  put_person(0, "Ann", "Oslo", 1);
  mount_as_set();
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AConflictFailsTheWriteThatCompletesTheText) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  put_person(0, "Cy", "Oslo", 0);
  // Two full buffers, of which the first may be followed by more.
  const std::string text = person(0, std::string(8192 - person(0, "").size(), 'x'));
  OpenFile file(note(0), O_WRONLY | O_TRUNC);
  EXPECT_EQ(file.write(text.substr(0, 4096)), 0);
  EXPECT_EQ(file.write(text.substr(4096)), EBADMSG);
  EXPECT_EQ(file.sync(), EBADMSG);
  EXPECT_EQ(file.close(), EBADMSG);
  EXPECT_EQ(rejected(), text);
  expect_stored(person(0, "Cy"));
}

TEST_P(Merging, AConflictFailsAWriteOverTheOldText) {
  mount_as_set().expect_warning("refused");
  OpenFile file(note(0), O_RDWR);
  ASSERT_EQ(file.read(), person(0));
  put_person(0, "Cy", "Oslo", 0);
  const std::string text = person(0, "B");
  EXPECT_EQ(::pwrite(file.fd(), text.data(), text.size(), 0), -1);
  EXPECT_EQ(file.close(), EBADMSG);
  EXPECT_EQ(rejected(), text);
}

TEST_P(Merging, ErrorsAndTheHistorySayThatTheApplicationPutAnOldValueBack) {
  mount_as_set();
  do_in_notes("sed -i s/Ann/Bea/ $A $B; storhfs update $B --set name=Ann; sync .");
  put_person(0, "Ann", "Oslo", 1);
  ASSERT_TRUE(eventually([&] { return !errors().empty(); }));
  EXPECT_THAT(split_lines(errors()),
              testing::ElementsAre(
                  AllOf(HasSubstr(nth_id(0).text()), HasSubstr(R"(gave "name" the old value back)"))));
  EXPECT_THAT(do_in_notes("storhfs history ."), HasSubstr(R"(gave "name" the old value back in 1 record)"));
  EXPECT_EQ(history("$A")[0]["changes"][0]["reverted"], nlohmann::json({"name"}));
}

TEST_P(Merging, AProgramCanWriteOldBytesBackOnPurpose) {
  mount_as_set();
  const std::string old = read_file(note(0));
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  EXPECT_EQ(save(note(0), old), 0);
  expect_stored(old);
  do_in_notes(R"(read -r old < $A; sed -i s/Ann/Bea/ $A; echo "$old" > $A)");
  expect_stored(old);
}

TEST_P(Merging, WhereBothChangedAFieldTheSaveIsRefusedAndTheNextWins) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  put_person(0, "Cy", "Oslo", 1);
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(stored_note(0), person(0, "Cy", "Oslo", 1));
  const fs::path kept = mnt / ".storhfs/rejected" / list_names(mnt / ".storhfs/rejected").at(0);
  EXPECT_THAT(errors(), AllOf(HasSubstr(R"(someone else has changed "name" too)"),
                              testing::EndsWith("storhfs edit " + kept.string() + '\n')));
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, ADeletedRecordComesBackAtTheSecondSaveButAJobNever) {
  mount_as_set().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  delete_note(0);
  ASSERT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(stored_note(0), "");
  const bool is_job = GetParam().engine == Engine::kQueue;
  EXPECT_EQ(save(note(0), person(0, "Bea")), is_job ? EBADMSG : 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), is_job ? "" : person(0, "Bea"));
}

class MergingAfterMuchReading : public Merging {
 protected:
  /// Returns a command that reads more than a session can hold.
  std::string long_search() {
    for (std::uint64_t number = 3; number < 7; ++number)
      archive.put(nth_id(number), person(number, "Ann", std::string(3'000'000, 'x')));
    return "grep -rc Ann $MNT/archive; ";
  }
};
INSTANTIATE_TEST_SUITE_P(Promise, MergingAfterMuchReading, testing::ValuesIn(each_engine()));

TEST_P(MergingAfterMuchReading, IfTheBaseIsNoLongerHeldOnlyAnUnchangedRecordCanBeSaved) {
  for (std::uint64_t number = 3; number < 6; ++number) put_person(number, std::string(3'000'000, 'x'), "", 0);
  mount_as_set().expect_warning("refused");
  read_and_be_overtaken();
  for (std::uint64_t number = 1; number < 6; ++number) read_file(note(number));
  EXPECT_EQ(save(note(1), person(1, "Bea")), 0);
  EXPECT_EQ(errors(), "");
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  expect_stored(person(0, "Ann", "Oslo", 1));
  EXPECT_THAT(errors(), HasSubstr("no longer held"));
}

TEST_P(MergingAfterMuchReading, APipelineStaysGuardedAfterItsSessionHasWritten) {
  const std::string search = long_search();
  mount_as_set().expect_warning("refused");
  for (const std::string write :
       {"storhfs update $A --set city=Rome; ", "echo Rome > .field/city/${A%.*}.txt; "}) {
    for (const std::string& steps : {write + search, search + write}) {
      SCOPED_TRACE(steps);
      put_person(0, "Ann", "Oslo", 0);
      const std::string pipeline =
          "until sed s/Ann/Bea/ $A | tee $WORK/new | grep 'Oslo.*:0'; do :; done; " + steps;
      do_in_notes(pipeline + "cp $WORK/new $A");
      expect_stored(person(0, "Bea"));
      overtake_script(pipeline + R"(overtake; until grep -q 'logins":1' <(setsid -w cat $A); do :; done
        ! cp $WORK/new $A && rm $WORK/waiting $WORK/overtaken)");
      expect_stored(person(0, "Ann", "Oslo", 1));
      if (HasFailure()) return;  // The next round would wait for ever.
    }
  }
}

TEST_P(MergingAfterMuchReading, APipelineBringsBackOnlyWhatItsSessionHasRemoved) {
  const std::string search = long_search();
  mount_as_set().expect_warning("refused");
  for (const std::string& first : {std::string(), search})
    do_in_notes(fmt::format("cat $A > $WORK/old; {}rm $A; sync .; {}cp $WORK/old $A", first, search));
  do_in_notes("cat $A > $WORK/old; " + search + "setsid -w rm $A; sync .; ! cp $WORK/old $A");
  EXPECT_EQ(stored_note(0), "");
}

TEST_P(MergingAfterMuchReading, APipelineStaysGuardedAfterItsSessionHasUndoneARemoval) {
  const std::string search = long_search();
  mount_as_set().expect_warning("refused");
  const std::string read = "cat $A > $WORK/old; ";
  const std::string remove = "rm $A; sync .; ";
  const std::string undo = "storhfs undo $A; ";
  const std::string login = "setsid -w storhfs update $A --set logins=1; ";
  const std::array orders{remove + undo, remove + undo + search, remove + search + undo};
  for (const std::string& steps : orders) {
    SCOPED_TRACE(steps);
    do_in_notes(read + steps + "sed s/Ann/Bea/ $WORK/old > $WORK/new; cp $WORK/new $A; cp $WORK/old $A");
    do_in_notes(fmt::format("{}{}{}! cp $WORK/old $A && cp $WORK/old $A", read, steps, login));
  }
  do_in_notes(read + login + remove + undo + "! cp $WORK/old $A");
  expect_stored(person(0, "Ann", "Oslo", 1));
}

TEST_P(MergingAfterMuchReading, SomeoneElsesSearchLeavesTheBase) {
  for (std::uint64_t number = 3; number < 7; ++number) put_person(number, std::string(3'000'000, 'x'), "", 0);
  mount_as_set();
  read_and_be_overtaken();
  do_in_notes("grep -rc Ann .");
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, AToolThatRemovesTheRecordFirstIsMergedWithoutADelayToo) {
  mount_as_set("-o unlink_delay=0");
  read_and_be_overtaken();
  fs::remove(note(0));
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, RefuseNamesTheFieldsThatChanged) {
  mount_as_set("-o conflict=refuse").expect_warning("refused");
  read_and_be_overtaken();
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_THAT(errors(), AllOf(HasSubstr(R"("logins" changed since)"), HasSubstr("conflict=refuse")));
  EXPECT_EQ(rejected(), person(0, "Bea"));
  expect_stored(person(0, "Ann", "Oslo", 1));
  EXPECT_EQ(save(note(0), person(0, "Bea", "Oslo", 1)), 0);
  expect_stored(person(0, "Bea", "Oslo", 1));
}

TEST_P(Merging, OverwriteLetsTheLastSaveWin) {
  mount_as_set("-o conflict=overwrite");
  read_and_be_overtaken();
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea"));
}

TEST_P(Merging, TwoMountsMergeWithEachOther) {
  mount_as_set();
  const Mount second(root, work / "second");
  ASSERT_EQ(read_file(note(0)), person(0));
  output_of("sed -i s/Oslo/Rome/ " + word(second / note_name(0)));
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  expect_stored(person(0, "Bea", "Rome"));
}

class MergingPages : public EditingTest {
 protected:
  static std::string page(std::uint64_t number, const std::string& data) {
    return record_text(nth_id(number), data);
  }
};

TEST_F(MergingPages, UniqueValuesAreJudgedOnTheResult) {
  mount().expect_warning("must be unique");
  const Mount application(root, work / "second");
  write_file(work / "first", page(0, R"({"slug":"a","x":1})"));
  output_of(prelude() + "cp " + word(work / "first") + " $R", application / "pages");
  ASSERT_TRUE(eventually([&] { return read_file(shown(nth_id(0))) == read_file(work / "first"); }));
  output_of(prelude() + R"(sed -i 's/"a"/"b"/' $R; sed -i s/page-1/a/ $OTHER)", application / "pages");
  // The buffer still has the slug that is now the other page's.
  EXPECT_EQ(save(shown(nth_id(0)), page(0, R"({"slug":"a","x":2})")), 0);
  EXPECT_EQ(read_file(shown(nth_id(0))), page(0, R"({"slug":"b","x":2})"));
  EXPECT_EQ(save(shown(nth_id(0)), page(0, R"({"slug":"page-2","x":2})")), EBADMSG);
}

TEST_F(MergingPages, ARestoreSucceedsThoughTheRemovedVersionCannotBeReadAnyMore) {
  const OutsideWriter plain(root / "plain");
  const std::string large = page(0, R"({"text":")" + std::string(300'000, 'x') + R"("})");
  plain.put(nth_id(0), large);
  mount();
  const std::string rewrite_removed =
      "exec 3>> " + word(plain.path_of(nth_id(0))) + "; rm plain/$R; sync plain; echo >&3; ";
  output_of(
      prelude() + "cp -r plain $WORK/backup; " + rewrite_removed + program() + " restore $WORK/backup plain",
      mnt);
  EXPECT_TRUE(read_file(plain.path_of(nth_id(0))) == large);
}

TEST_F(MergingPages, ABatchedSaveIsMergedWithALaterWriteOfOtherFields) {
  const OutsideWriter plain(root / "plain");
  plain.put(nth_id(0), page(0, R"({"a":1,"b":1})"));
  mount("-o commit=batch");
  const fs::path record = mnt / "plain" / nth_id(0).file_name();
  read_file(record);
  {
    const UniqueFd lock = hold_lock("plain/.storh/write.lock");
    ASSERT_EQ(save(record, page(0, R"({"a":2,"b":1})")), 0);
    plain.put(nth_id(0), page(0, R"({"a":1,"b":2})"));
  }
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(read_file(plain.path_of(nth_id(0))), page(0, R"({"a":2,"b":2})"));
}

}  // namespace
}  // namespace storhfs::test
