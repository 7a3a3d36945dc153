#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/indexed_store.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Updating : public PeopleTest {
 protected:
  [[nodiscard]] static std::string update_command(const std::string& arguments) {
    return fmt::format("exec {} update {}", program(), arguments);
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, Updating, testing::ValuesIn(each_engine({batched_documents()})),
                         testing::PrintToStringParamName());

TEST_P(Updating, IsOneOperationThatCanBeUndone) {
  put_person(2, "Cy", "Oslo", 0);
  mount(GetParam().arguments);
  EXPECT_THAT(do_in_notes("storhfs update .by/name/Ann $A --set city=Rome --set a.n=35.0 --unset logins"),
              testing::StartsWith("updated 2 records, as operation "));
  const std::string data = R"({"name":"Ann","city":"Rome","a":{"n":35.0}})";
  EXPECT_EQ(stored_notes(), record_text(nth_id(0), data) + record_text(nth_id(1), data) + person(2, "Cy"));
  EXPECT_EQ(read_file(note(0)), record_text(nth_id(0), data));
  EXPECT_EQ(history()[0]["command"], "storhfs update");
  EXPECT_EQ(do_in_notes("storhfs update .by/name/Ann --set city=Rome"),
            "updated 0 records, 2 needed no change\n");
  do_in_notes("storhfs undo .");
  EXPECT_EQ(stored_notes(), person(0) + person(1) + person(2, "Cy"));
}

TEST_P(Updating, ChecksEverythingBeforeItWritesAnything) {
  put_note_data(2, R"({"a":"in the way"})");
  mount(GetParam().arguments);
  const std::string before = stored_notes();
  const Finished refused = in_notes("storhfs update . --set a.b=1");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, testing::AllOf(HasSubstr(R"(cannot put "b" into "in the way")"),
                                             HasSubstr("nothing was changed")));
  EXPECT_EQ(do_in_notes("storhfs update $A --set a.b=1 --dry-run"),
            fmt::format("would update {}\nwould update 1 record\n", note_name(0).string()));
  EXPECT_EQ(nlohmann::json::parse(do_in_notes("storhfs update . --set x=1 --dry-run --json"))["changed"], 3);
  EXPECT_EQ(stored_notes(), before);
}

TEST_P(Updating, SeesWhatIsPending) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  do_in_notes("rm $C; sed -i s/Ann/Bea/ $B; storhfs update . --set logins=1; sync .");
  EXPECT_EQ(stored_notes(), person(0, "Ann", "Oslo", 1) + person(1, "Bea", "Oslo", 1));
}

TEST_P(Updating, LooksAgainUnderTheLock) {
  mount(GetParam().arguments);
  UniqueFd lock = lock_notes();
  Process update(update_command(".by/city/Oslo --set name=Bea"), mnt / notes());
  ASSERT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
  put_person(0, "Ann", "Oslo", 7);
  put_person(1, "Ann", "Rome", 0);
  delete_note(2);
  lock.reset();
  EXPECT_THAT(update.wait().output, testing::StartsWith("updated 1 record, 2 had left the view"));
  EXPECT_EQ(stored_notes(), person(0, "Bea", "Oslo", 7) + person(1, "Ann", "Rome"));
}

TEST_P(Updating, CanBeStoppedWhileItWaits) {
  mount(GetParam().arguments);
  const UniqueFd lock = lock_notes();
  Process update(update_command(". --set name=Bea"), mnt / notes());
  ASSERT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
  update.signal(SIGTERM);
  EXPECT_THAT(update.wait().output, HasSubstr("stopped with 3 records to go"));
  EXPECT_EQ(read_file(note(0)), person(0));
}

class UpdatingDocuments : public EditingTest {
 protected:
  [[nodiscard]] Finished update(const std::string& arguments) const {
    return in_pages(program() + " update " + arguments);
  }
};

TEST_F(UpdatingDocuments, ChangesNoOtherByte) {
  const std::string spelt =
      std::string(page_text(0)).insert(page_text(0).find("}}"), R"( , "p" : 35.00 /* net */,"e":"\u00e9")");
  pages.put(nth_id(0), spelt);
  mount();
  EXPECT_EQ(update("$R --set status=draft").status, 0);
  EXPECT_EQ(stored(0), std::string(spelt).replace(spelt.find("live"), 4, "draft"));
}

TEST_F(UpdatingDocuments, GivesAUniqueValueToOneRecordOnly) {
  mount();
  EXPECT_THAT(update(". --set slug=same").output, HasSubstr("must be unique"));
  EXPECT_THAT(update("$R --set slug=page-1").output, HasSubstr("must be unique"));
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(UpdatingDocuments, TakesManyPathsAndALongValue) {
  for (std::uint64_t number = 3; number < 450; ++number)
    OutsideWriter(root / "pages/more").put(nth_id(number));
  mount();
  EXPECT_THAT(update("more/* .last/1/.field/slug/* --set body=" + std::string(20'000, 'x')).output,
              testing::StartsWith("updated 448 records"));
  EXPECT_EQ(do_in_pages("cat more/.where/body/prefix/xx/.count"), "447\n");
}

TEST_F(UpdatingDocuments, RefusesWhatItCannotMean) {
  mount();
  fs::create_directory(mnt / ".snapshots/old");
  for (const auto& [arguments, status, reason] : std::vector<std::tuple<std::string, int, std::string>>{
           {".", 2, "give --set"},
           {". --set a", 2, "write FIELD=VALUE"},
           {". --set id=1", 2, "cannot change"},
           {". --set a=1 --unset a", 2, "named twice"},
           {". --set a=$'\\xff'", 2, "not UTF-8"},
           {"'' --set a=1", 2, "a PATH is empty"},
           {".by/slug/ --set a=1", 1, "unfinished view"},
           {"$R $NEW --set a=1", 1, "does not exist"},
           {".by/slug/page-1/$R --set a=1", 1, "does not exist"},
           {"../nothing --set a=1", 1, "does not exist"},
           {".collection.json --set a=1", 1, "holds no records"},
           {"../.snapshots/old --set a=1", 1, "a snapshot can only be read"},
           {"$WORK --set a=1", 1, "is in no storhfs mount"}}) {
    const Finished refused = update(arguments);
    EXPECT_EQ(refused.status, status) << arguments;
    EXPECT_THAT(refused.output, HasSubstr(reason)) << arguments;
  }
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(UpdatingDocuments, OnAReadOnlyMountIsOnlyADryRun) {
  mount("-o ro");
  EXPECT_THAT(update(". --set a=1").output, HasSubstr("mounted read-only"));
  EXPECT_EQ(update(". --set a=1 --dry-run").status, 0);
}

}  // namespace
}  // namespace storhfs::test
