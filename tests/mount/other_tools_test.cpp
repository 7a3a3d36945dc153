// Tools that ask more of a filesystem than to read and to save.
#include <fmt/format.h>

#include "engine/util/scope_exit.h"
#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class OtherTools : public EditingTest {};

TEST_F(OtherTools, UnisonAddsADirectory) {
  mount();
  fs::create_directory(mnt / "site");
  fs::create_directories(work / "here/d/inner");
  write_file(work / "here/d" / nth_id(0).file_name(), good);
  write_file(work / "here/d/inner" / nth_id(1).file_name(), page_text(1));
  do_in_pages("for run in 1 2; do unison -batch -silent $WORK/here $WORK/mnt/site || exit; done");
  EXPECT_THAT(list_names(mnt / "site"), testing::ElementsAre("d"));
  EXPECT_EQ(read_file(OutsideWriter(root / "site/d").path_of(nth_id(0))), good);
  EXPECT_EQ(read_file(OutsideWriter(root / "site/d/inner").path_of(nth_id(1))), page_text(1));
  EXPECT_EQ(read_file(work / "here/d" / nth_id(0).file_name()), good);
}

TEST_F(OtherTools, ADirectoryWithABadRecordStaysWhereItIs) {
  mount();
  EXPECT_NE(in_pages("mkdir ../.new && cp $OTHER ../.new && cp $BAD ../.new/$R && mv ../.new ../new").status,
            0);
  EXPECT_EQ(list_names(mnt / ".new").size(), 2);
  EXPECT_FALSE(fs::exists(mnt / "new"));
  EXPECT_THAT(errors(), HasSubstr("nothing was moved"));
}

TEST_F(OtherTools, RoomCanBeAllocated) {
  mount();
  EXPECT_EQ(do_in_pages("rsync -I --preallocate $GOOD $R"), "");
  EXPECT_EQ(stored(0), good);
  EXPECT_EQ(do_in_pages("fallocate -l 5000 notes; stat -c %s notes"), "5000\n");
  write_file(work / "good", page_text(0, 1234));
  EXPECT_EQ(do_in_pages("rsync -I --preallocate --inplace $GOOD $R"), "");
  EXPECT_EQ(stored(0), page_text(0, 1234));
}

// rsync and make go by it, and a change need not move the size.
TEST_F(OtherTools, AnExportThatHasChangedHasALaterMtime) {
  mount();
  const fs::path exported = mnt / "pages/.export.jsonl";
  const auto before = fs::last_write_time(exported);
  ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  EXPECT_TRUE(fs::last_write_time(exported) > before);
}

TEST_F(OtherTools, TailFollowsTheErrors) {
  mount();
  EXPECT_FALSE(fs::exists(mnt / "pages/.first/one"));
  Process tail("exec tail -s 0.01 -f .storhfs/errors", mnt);
  for (const std::string word : {"one", "two", "three"}) {
    EXPECT_FALSE(fs::exists(mnt / "pages/.first" / word));
    EXPECT_TRUE(eventually([&] { return tail.output().find('\'' + word) != std::string::npos; })) << word;
  }
  EXPECT_EQ(std::ranges::count(tail.output(), '\n'), std::ranges::count(errors(), '\n')) << tail.output();
  tail.signal(SIGTERM);
  tail.wait();
}

class ThroughAnOverlay : public OtherTools {
 protected:
  void expect_read_twice(const Names& files) const {
    const ScopeExit clear([&] { clean_up("umount merged", work.path()); });
    if (run("mkdir merged empty && mount -t overlay none merged -o lowerdir=mnt:empty", work.path()).status !=
        0)
      GTEST_SKIP() << "an overlay cannot be mounted here";
    for (const std::string& file : files) {
      const std::string text = read_file(mnt / file);
      EXPECT_EQ(output_of(fmt::format("cat {0}; cat {0}", file), work / "merged"), text + text) << file;
    }
    OutsideWriter(root / "plain").put(nth_id(1));
    EXPECT_TRUE(eventually([&] { return run("cat plain/.count", work / "merged").output == "2\n"; }));
  }

  void SetUp() override {
    OtherTools::SetUp();
    REQUIRE_ROOT();
    OutsideWriter(root / "plain").put(nth_id(0));
  }
};

TEST_F(ThroughAnOverlay, GeneratedFilesCanBeReadAgain) {
  mount();
  expect_read_twice({"plain/.count", "pages/.by/kind/k0/.count", "pages/.export.jsonl", ".storhfs/errors"});
}

TEST_F(ThroughAnOverlay, EveryFileOfAReadOnlyMountCanBeReadAgain) {
  mount("-o ro");
  expect_read_twice({"plain/.count", "pages/.collection.json", "pages/.pretty/" + nth_id(0).file_name(),
                     "pages/.field/kind/" + nth_id(0).text() + ".txt"});
}

}  // namespace
}  // namespace storhfs::test
