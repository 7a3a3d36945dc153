// `storhfs edit`.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/people.h"
#include "tests/support/terminal.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class EditCommand : public PeopleTest {
 protected:
  /// The editor runs one of the scripts at each start, on the file $1. What it is shown is kept.
  [[nodiscard]] Finished edit(const std::string& arguments, const Names& rounds) const {
    fs::remove_all(work / "shown");
    fs::create_directory(work / "shown");
    std::string script = "round=$(ls $WORK/shown | wc -l); cp \"$1\" $WORK/shown/$round\ncase $round in\n";
    for (std::size_t round = 0; round < rounds.size(); ++round)
      script += fmt::format("{}) {};;\n", round, rounds[round]);
    write_file(work / "an editor", script + "esac\n");
    return in_notes(R"(TMPDIR=$WORK EDITOR=false VISUAL='bash "$WORK/an editor"' storhfs edit )" + arguments);
  }
  [[nodiscard]] std::string shown_in(int round) const {
    return read_file(work / "shown" / std::to_string(round));
  }
  [[nodiscard]] std::string kept_text() const {
    return output_of("cat storhfs-edit-*/* 2>/dev/null || true", work.path());
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, EditCommand, testing::ValuesIn(each_engine()),
                         testing::PrintToStringParamName());

TEST_P(EditCommand, OpensEachRecordIndented) {
  mount();
  const Finished finished = edit(".first/2", {"sed -i s/Ann/Bea/ $1", "true"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output,
            fmt::format("{}: saved\n{}: unchanged\n", note_name(0).string(), note_name(1).string()));
  EXPECT_EQ(shown_in(1), do_in_notes("cat .pretty/$B"));
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
  EXPECT_EQ(history()[0]["command"], "storhfs edit");
  EXPECT_EQ(kept_text(), "");
}

TEST_P(EditCommand, OpensAgainAfterATypoWithItsLine) {
  mount();
  EXPECT_EQ(edit("$A", {R"(sed -i 's/"Ann",/"Bea"/' $1)", R"(sed -i 's/"Bea"/&,/' $1)"}).status, 0);
  const Names lines = split_lines(shown_in(1));
  EXPECT_THAT(lines.at(0), testing::StartsWith("// storhfs: Not saved: line 7, column 5: expected ','"));
  EXPECT_EQ(lines.at(6), R"(    "city": "Oslo",)");
  EXPECT_EQ(read_file(note(0)), person(0, "Bea"));
}

TEST_P(EditCommand, OpensARefusedSaveMergedAsFarAsIsCertain) {
  mount().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  put_person(0, "Cy", "Oslo", 1);
  ASSERT_EQ(save(note(0), person(0, "Bea", "Rome")), EBADMSG);
  mount();
  put_person(0, "Cy", "Oslo", 2);

  EXPECT_EQ(edit("$MNT/.storhfs/rejected/*", {"true"}).status, 1);
  EXPECT_THAT(shown_in(0), HasSubstr(R"(name: yours is "Bea", the record has "Cy")"));
  EXPECT_THAT(shown_in(0), testing::Not(HasSubstr("city: ")));
  EXPECT_EQ(stored_note(0), person(0, "Cy", "Oslo", 2));

  fs::remove_all(work / "shown");
  EXPECT_EQ(edit("$MNT/.storhfs/rejected/*", {"sed -i /storhfs:/d $1"}).status, 0);
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Rome", 2));
  EXPECT_EQ(errors(), "");
}

TEST_P(EditCommand, MergesARefusedTypoOnceItIsMended) {
  mount().expect_warning("refused");
  std::string text = read_file(note(0));
  ASSERT_EQ(save(note(0), text.replace(text.find("\"Ann\""), 5, "Bea")), EBADMSG);
  put_person(0, "Ann", "Oslo", 1);
  EXPECT_EQ(edit("$MNT/.storhfs/rejected/*", {R"(sed -i 's/:Bea/:"Bea"/' $1)"}).status, 0);
  EXPECT_THAT(shown_in(0), testing::StartsWith("// storhfs: Not saved: line 3, column 61: "));
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Oslo", 1));
}

TEST_P(EditCommand, OpensARefusedFieldInItsRecord) {
  mount().expect_warning("refused");
  const fs::path field = mnt / notes() / ".field/city" / (nth_id(0).text() + ".txt");
  ASSERT_EQ(read_file(field), "Oslo\n");
  put_person(0, "Ann", "Bern", 1);
  ASSERT_EQ(save(field, "Rome\n"), EBADMSG);
  EXPECT_EQ(edit("$MNT/.storhfs/rejected/*", {"sed -i /storhfs:/d $1"}).status, 0);
  EXPECT_THAT(shown_in(0), HasSubstr(R"(city: yours is "Rome", the record has "Bern")"));
  EXPECT_EQ(stored_note(0), person(0, "Ann", "Rome", 1));
}

TEST_P(EditCommand, BringsBackWhatWasDeletedUnderARefusedSave) {
  mount().expect_warning("refused");
  ASSERT_EQ(read_file(note(0)), person(0));
  delete_note(0);
  ASSERT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
  ASSERT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  EXPECT_EQ(edit("$MNT/.storhfs/rejected/*", {"sed -i /storhfs:/d $1"}).status, 0);
  EXPECT_THAT(shown_in(0),
              HasSubstr(GetParam().engine == Engine::kQueue ? "makes it run again" : "The record is gone"));
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
}

TEST_P(EditCommand, OpensARefusedDescription) {
  mount().expect_warning("refused");
  ASSERT_EQ(save(mnt / "pages/.collection.json", R"({"engine":doc,"indexes":[{"field":"title"}]})"), EBADMSG);
  EXPECT_EQ(
      edit("$MNT/.storhfs/rejected/*", {R"(sed -i 's/:doc/:"doc"/' $1)", "sed -i /storhfs:/d $1"}).status, 0);
  EXPECT_THAT(read_file(mnt / "pages/.collection.json"), HasSubstr("title"));
}

TEST_P(EditCommand, GivingUpKeepsTheText) {
  mount();
  const Finished finished = edit("$A", {"echo my work >> $1"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("your text is kept in " + (work / "storhfs-edit-").string()));
  EXPECT_THAT(kept_text(), HasSubstr("my work"));
  EXPECT_EQ(stored_note(0), person(0));
}

TEST_P(EditCommand, GivesUpOnAScriptThatIsRefusedEachTime) {
  mount();
  const Finished finished = edit("$A", Names(30, "echo more >> $1"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("Not saved: line"));
  EXPECT_EQ(list_names(work / "shown").size(), 20);
  EXPECT_THAT(kept_text(), HasSubstr("more"));
}

TEST_P(EditCommand, AnEditorThatFailsSavesNothingAndEndsTheRun) {
  mount();
  EXPECT_EQ(edit(".", {"sed -i s/Ann/Bea/ $1; exit 1"}).status, 1);
  EXPECT_THAT(kept_text(), HasSubstr("Bea"));
  EXPECT_EQ(list_names(work / "shown").size(), 1);
  EXPECT_EQ(stored_note(0), person(0));
}

TEST_P(EditCommand, MergesAndAsksOnlyAboutAConflict) {
  mount();
  EXPECT_EQ(edit("$A", {"sed -i s/Ann/Bea/ $1; storhfs update $A --set logins=1"}).status, 0);
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Oslo", 1));

  EXPECT_EQ(edit("$A", {"sed -i s/Oslo/Rome/ $1; storhfs update $A --set logins=2 --set city=Bern",
                        "grep -q Bern $A && sed -i '/^.. storhfs:/d' $1"})
                .status,
            0);
  EXPECT_THAT(shown_in(1), testing::AllOf(HasSubstr(R"(city is now "Bern")"), HasSubstr(R"("logins": 2)")));
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Rome", 2));
}

TEST_P(EditCommand, DoesNotBringADeletedRecordBackUnasked) {
  mount();
  EXPECT_EQ(edit("$A", {"sed -i s/Ann/Bea/ $1; rm $A"}).status, 1);
  EXPECT_THAT(shown_in(1), HasSubstr("has been deleted"));
  EXPECT_FALSE(fs::exists(note(0)));
}

TEST_P(EditCommand, StartsANewRecordWithTheRequiredFields) {
  mount();
  do_in_notes("storhfs schema . --apply");
  EXPECT_THAT(edit("--new $MNT/notes", {}).output, HasSubstr("not created"));
  EXPECT_EQ(edit("--new .", {R"(sed -i 's/""/"new"/' $1)"}).status, 0);
  EXPECT_THAT(stored_notes(), HasSubstr(R"("data":{"name":"new","city":"new","logins":0}})"));
  EXPECT_THAT(edit("--new $MNT", {}).output, HasSubstr("is no collection"));
}

using EditInATerminal = EditingTest;

TEST_F(EditInATerminal, VimGetsATypoAndAConflictBack) {
  mount();
  const std::string command =
      R"(TMPDIR=$WORK VISUAL='vim -u NONE -i NONE -N -c "set report=99"' )" + program() + " edit $R";
  const std::string typist = fmt::format(R"(shows page-0; printf ':%%s/"live",/"mine"/\r:wq\r'
      shows 'Not saved: line 9'; {} update $R --set status=theirs >&2; printf ':%%s/"mine"/&,/\r:wq\r'
      shows 'status is now'; printf ':g/storhfs:/d\r:wq\r'
      shows ': saved')",
                                         program());
  // If vim is preempted as it looks for typeahead, it waits for a key before it draws. Ctrl-L only redraws.
  const Finished finished = in_pages(in_terminal(command, typist, "\f"));
  EXPECT_EQ(finished.status, 0) << finished.output;
  EXPECT_THAT(stored(0), HasSubstr(R"("status":"mine")"));
}

}  // namespace
}  // namespace storhfs::test
