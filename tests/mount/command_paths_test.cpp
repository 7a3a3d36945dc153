// The commands that take ROOT and COLLECTION, on a PATH in a mount.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/indexed_store.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

using CommandPaths = PeopleTest;

INSTANTIATE_TEST_SUITE_P(Engines, CommandPaths, testing::ValuesIn(each_engine({batched_documents()})),
                         testing::PrintToStringParamName());

TEST_P(CommandPaths, ExportTakesARecordAViewOrADirectory) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  do_in_notes("mkdir $MNT/.snapshots/old; sed -i s/Ann/Bea/ $B; rm $C");
  EXPECT_EQ(do_in_notes("storhfs export $A"), person(0));
  EXPECT_EQ(do_in_notes("storhfs export .search/bea/.pretty"), person(1, "Bea"));
  EXPECT_EQ(do_in_notes("storhfs export $MNT/notes"), person(0) + person(1, "Bea"));
  EXPECT_EQ(do_in_notes("storhfs export $MNT | wc -l"), "5\n");
  EXPECT_EQ(do_in_notes("storhfs export $MNT/.snapshots/old/notes"), person(0) + person(1) + person(2));
}

TEST_P(CommandPaths, PutAndImportGoToTheCollection) {
  mount(GetParam().arguments);
  do_in_notes(
      R"(echo '{"n":1}' > $WORK/row; storhfs put . $WORK/row; storhfs import $MNT/notes < $WORK/row; storhfs import $MNT/new/one $WORK/row)");
  EXPECT_EQ(do_in_notes("cat .by/n/1/.count $MNT/new/one/.count"), "2\n1\n");
  for (const auto& [path, reason] :
       std::map<std::string, std::string>{{".last/1", "needs a whole collection"},
                                          {"$MNT", "the top of the mount"},
                                          {"$MNT/.snapshots/old/notes", "in a snapshot"}})
    EXPECT_THAT(in_notes("mkdir -p $MNT/.snapshots/old; storhfs put " + path + " $WORK/row").output,
                HasSubstr(reason));
}

TEST_P(CommandPaths, TheOthersCoverAllUnderIt) {
  mount(GetParam().arguments);
  const auto report = [&](const std::string& command) {
    return nlohmann::json::parse(do_in_notes("storhfs " + command + " --json"));
  };
  EXPECT_EQ(report("verify $MNT"), report("verify $STORE"));
  EXPECT_EQ(report("stats $MNT/notes"), report("stats $STORE notes"));
  EXPECT_EQ(report("repair $MNT/notes"), report("repair $STORE notes"));
  EXPECT_EQ(report("reindex $MNT/pages"), report("reindex $STORE pages"));
  EXPECT_EQ(report("reindex $MNT")["fields"], 5);
  EXPECT_EQ(report("verify .last/2")["collections"][0]["records"], 2);
  EXPECT_EQ(report("stats $A")["collections"][0]["bytes"], person(0).size());
  EXPECT_THAT(in_notes("storhfs verify $MNT/nothing").output, HasSubstr("does not exist"));
  EXPECT_EQ(in_notes("storhfs export $STORE").status, 2);
}

using CommandPathsOnAReadOnlyMount = EditingTest;

TEST_F(CommandPathsOnAReadOnlyMount, WriteNothing) {
  mount("-o ro");
  for (const char* command :
       {"put . <<<{}", "import . <<<{}", "repair .", "reindex .", "edit .", "schema . --apply"})
    EXPECT_THAT(in_pages(program() + ' ' + command).output, HasSubstr("mounted read-only")) << command;
  EXPECT_EQ(in_pages(program() + " verify .").status, 0);
}

}  // namespace
}  // namespace storhfs::test
