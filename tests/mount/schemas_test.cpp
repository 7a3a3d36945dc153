#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include "tests/support/indexed_store.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Schemas : public PeopleTest {
 protected:
  static constexpr std::string_view kSchema =
      R"({"required":["name"], /* ours */ "properties":{"name":{"type":"string"},"logins":{"type":"integer"}}})";

  static std::string description(std::string_view schema = kSchema) {
    return fmt::format(R"({{"engine":"{}"{},"schema":{}}})"
                       "\n",
                       layout_of(GetParam().engine).name,
                       GetParam().engine == Engine::kDocuments ? R"(,"indexes":[])" : "", schema);
  }
  [[nodiscard]] fs::path description_file() const { return mnt / "notes/.collection.json"; }
  void mount_with_schema() {
    mount(GetParam().arguments);
    ASSERT_EQ(save(description_file(), description()), 0);
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, Schemas, testing::ValuesIn(each_engine({batched_documents()})),
                         testing::PrintToStringParamName());

TEST_P(Schemas, EveryWayOfSavingIsChecked) {
  mount_with_schema();
  mounted().expect_warning("refused");
  archive.put(nth_id(9), record_text(nth_id(9), R"({"name":7})"));
  const std::string before = stored_notes();
  for (const auto& [script, reason] : std::map<std::string, std::string>{
           {"sed -i s/name/nmae/ $A", R"(.jsonc:1:54: name is required; is "nmae" a typo?)"},
           {"sed -i 's/: 0/: 1.0/' .pretty/$A", ".jsonc:6:15: logins must be an integer, found 1.0"},
           {R"(echo '"1"' > .field/logins/${A%.*}.txt)", R"(.txt:1:1: logins must be an integer, found "1")"},
           {"mv $MNT/archive/$NEW .", "name must be a string, found 7"},
           {"storhfs update . --unset name", ".jsonc: name is required"},
           {R"(printf '{\n "name": []}' | storhfs put .)", "standard input:2:10: name must be a string"},
           {R"(printf '[{"data":\n {"name": null}}]' | storhfs import .)",
            "standard input:2:11: name must be a string"},
           {"TMPDIR=$WORK EDITOR='sed -i /name\\\"/d' storhfs edit $A",
            "line 5, column 11: name is required"}}) {
    const Finished refused = in_notes(script);
    EXPECT_NE(refused.status, 0) << script;
    EXPECT_THAT(refused.output + errors(), HasSubstr(reason)) << script;
  }
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_notes(), before);
}

TEST_P(Schemas, TheMergedRecordIsWhatCounts) {
  mount(GetParam().arguments).expect_warning("must not match");
  ASSERT_EQ(save(description_file(),
                 description(R"({"not":{"properties":{"name":{"const":"Bea"},"city":{"const":"Rome"}}}})")),
            0);
  read_file(note(0));
  put_person(0, "Ann", "Rome", 0);
  ASSERT_TRUE(eventually([&] { return do_in_notes("cat $A") == person(0, "Ann", "Rome"); }));
  EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
}

TEST_P(Schemas, ABrokenRecordIsListedAndCanBeMendedAndBroughtBack) {
  put_note_data(0, R"({"name":1,"logins":"x"})");
  mount_with_schema();
  const Finished verified = in_notes("storhfs verify $STORE");
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.output,
              HasSubstr(nth_id(0).file_name() + ":1:61: name must be a string, found 1 (and 1 more)"));
  do_in_notes(R"(sed -i 's/:1,/:"Ann",/' $A; sed -i 's/"x"/1/' $A; storhfs verify .)");
  EXPECT_THAT(do_in_notes("storhfs undo ."), HasSubstr("breaks the schema: logins must be an integer"));
  EXPECT_EQ(stored_note(0), record_text(nth_id(0), R"({"name":"Ann","logins":"x"})"));
  do_in_notes("storhfs update $A --unset logins");
}

TEST_P(Schemas, TravelWithTheirCollection) {
  mount_with_schema();
  EXPECT_EQ(read_file(description_file()), description());
  fs::create_directory(mnt / ".snapshots/kept");
  fs::create_directory(work / "restored");
  do_in_notes("rsync -a $MNT/.snapshots/kept/ $WORK/backup; storhfs undo $MNT/notes/.collection.json");
  EXPECT_THAT(read_file(description_file()), testing::Not(HasSubstr("schema")));
  EXPECT_EQ(read_file(mnt / ".snapshots/kept/notes/.collection.json"), description());
  {
    const Mount restored(work / "restored", work / "second");
    do_in_notes("rsync -a $WORK/backup/ $WORK/second");
  }
  const Mount collection(work / "restored/notes", work / "third");
  EXPECT_EQ(read_file(collection / ".collection.json"), description());
  EXPECT_THAT(in_notes("echo {} | storhfs put $WORK/restored/notes .").output, HasSubstr("name is required"));
}

TEST_P(Schemas, ASecondMountObeysOneAtOnce) {
  mount(GetParam().arguments);
  Mount second(root, work / "second");
  second.expect_warning("name is required");
  EXPECT_EQ(save(second / note_name(1), note_text(1)), 0);
  ASSERT_EQ(save(description_file(), description()), 0);
  EXPECT_EQ(save(second / note_name(0), note_text(0)), EBADMSG);
  ASSERT_EQ(save(description_file(), description("null")), 0);
  EXPECT_EQ(save(second / note_name(0), note_text(0)), 0);
}

TEST_P(Schemas, AreCheckedWithoutTheLock) {
  mount_with_schema();
  const UniqueFd lock = lock_notes();
  EXPECT_THAT(in_notes("echo {} | timeout 20 storhfs put .").output, HasSubstr("name is required"));
}

TEST_P(Schemas, AWrongOneIsRefusedAndADamagedOneStopsSavesUntilMended) {
  mount_with_schema();
  mounted().expect_warning("refused");
  mounted().expect_warning("mend the schema in .collection.json");
  EXPECT_EQ(save(description_file(), description("\n  {\"type\": \"int\"}")), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(R"(.collection.json:2:12: unknown "type" "int")"));
  write_file(root / "notes/.storh/storhfs-schema.jsonc", "{\"type\":");
  EXPECT_EQ(save(note(0), person(0, "Bea")), EIO);
  EXPECT_THAT(in_notes("storhfs verify .").output, HasSubstr("mend the schema in .collection.json"));
  EXPECT_EQ(save(description_file(), description()), 0);
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
}

TEST_P(Schemas, CanBeTakenFromTheRecords) {
  mount(GetParam().arguments);
  const nlohmann::json schema = nlohmann::json::parse(do_in_notes("storhfs schema ."));
  EXPECT_EQ(schema["required"], nlohmann::json({"name", "city", "logins"}));
  EXPECT_THAT(history(), testing::IsEmpty());
  EXPECT_EQ(do_in_notes("storhfs schema $MNT/notes --apply"),
            "saved the schema of 3 records in notes/.collection.json\n");
  EXPECT_EQ(nlohmann::json::parse(read_file(description_file()))["schema"], schema);
  EXPECT_THAT(in_notes("storhfs schema $MNT --apply").output, HasSubstr("one at a time"));
  EXPECT_THAT(in_notes("storhfs schema .by/name/nobody").output, HasSubstr("has no records"));
}

using SchemaOfAQueue = EditingTest;

TEST_F(SchemaOfAQueue, LeavesAJobThatIsDoneAlone) {
  mount();
  do_in_pages(fmt::format(
      R"(mkdir ../jobs; cd ../jobs; echo '{{"engine":"queue","schema":{{"required":["slug"]}}}}' > .collection.json
      cp $GOOD pending/$R; mv pending/$R done/; cp done/$R $WORK/done; rm done/$R; sync .; cp $WORK/done done/$R; {} verify .)",
      program()));
  EXPECT_EQ(list_names(mnt / "jobs/done"), Names{nth_id(0).file_name()});
}

TEST_F(SchemaOfAQueue, HasTheRightsOfItsDescription) {
  mount();
  do_in_pages(
      R"(mkdir ../jobs; cd ../jobs; echo '{"engine":"queue","schema":{}}' > .collection.json; chmod 600 .collection.json)");
  EXPECT_EQ(stat_path(root / "jobs/.storh/storhfs-schema.jsonc").permissions(), 0600);
}

}  // namespace
}  // namespace storhfs::test
