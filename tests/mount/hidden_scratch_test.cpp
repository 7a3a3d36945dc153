#include "tests/support/editing.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

class HiddenScratch : public EditingTest {};

TEST_F(HiddenScratch, ShowsAgainBesideTheCollectionThatTookItsName) {
  mount().expect_warning("the store has taken the name");
  output_of("echo new >users; echo old >users~; mkdir .drafts; echo mine >.drafts/note", mnt);
  const OpenFile open(mnt / "users", O_WRONLY | O_APPEND);
  for (const char* name : {"users", ".drafts"}) OutsideWriter(root / name).put(nth_id(1));
  EXPECT_THAT(list_names(mnt), IsSupersetOf({".drafts", ".drafts~", "users", "users~", "users~~"}));
  EXPECT_EQ(open.write("more\n"), 0);
  EXPECT_EQ(read_file(mnt / "users~~"), "new\nmore\n");
  EXPECT_EQ(read_file(mnt / "users~"), "old\n");
  EXPECT_EQ(read_file(mnt / ".drafts~/note"), "mine\n");
  EXPECT_TRUE(fs::exists(mnt / "users" / nth_id(1).file_name()));
}

TEST_F(HiddenScratch, ShowsAgainInADirectoryThatHasBecomeACollection) {
  mount().expect_warning("the store has taken the name");
  for (const char* name : {"plain", ".dotted"}) {
    fs::create_directories(mnt / name / "data");
    write_file(mnt / name / "data/note", "mine");
    fs::permissions(mnt / name / "data", fs::perms{0750});
    write_file(mnt / name / ".collection.json", R"({"engine":"doc"})");
    write_file(mnt / name / nth_id(1).file_name(), record_text(nth_id(1)));
    EXPECT_THAT(list_names(mnt / name), ElementsAre(".collection.json", nth_id(1).file_name(), "data~"));
    EXPECT_EQ(read_file(mnt / name / "data~/note"), "mine");
    EXPECT_EQ(stat_path(mnt / name / "data~").permissions(), 0750);
    EXPECT_EQ(run("rm -r " + word(mnt / name)).output, "");
  }
}

TEST_F(HiddenScratch, IsLeftAloneByAReadOnlyMount) {
  mount();
  write_file(mnt / "users", "mine");
  mount("-o ro");
  fs::create_directory(root / "users");
  const auto before = file_tree(root);
  EXPECT_THAT(list_names(mnt), testing::AllOf(Contains("users"), testing::Not(Contains("users~"))));
  EXPECT_EQ(file_tree(root), before);
}

TEST_F(HiddenScratch, ShowsAgainAfterAMoveIntoTheStoreHasFailedHalfway) {
  mount().expect_warning("the store has taken the name");
  mounted().expect_warning("refused");
  const std::string description = R"({"engine":"doc","indexes":[{"field":"u","unique":true}]})";
  output_of("mkdir .new; chmod 750 .new", mnt);
  for (const RecordId& id : {nth_id(1), nth_id(2)})
    write_file(mnt / ".new" / id.file_name(), record_text(id, R"({"u":1})"));
  EXPECT_EQ(save(mnt / ".new/.collection.json", description), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(".new/.collection.json"));
  EXPECT_EQ(read_file(mnt / ".new/.count"), "2\n");
  EXPECT_EQ(stat_path(root / ".new").permissions(), 0750);
  ASSERT_THAT(list_names(mnt), Contains(".new~"));
  EXPECT_EQ(read_file(mnt / ".new~/.collection.json"), description);
}

}  // namespace
}  // namespace storhfs::test
