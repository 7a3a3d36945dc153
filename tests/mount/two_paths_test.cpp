// A record has a name in its collection, and one in each view that selects it. No tool may lose it over that.
#include <fmt/format.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// Page 0 is of the kind k1, and pages 1 and 2 of the kind k0.
class TwoPaths : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    mount("-o unlink_delay=0,log_level=error");  // Each refusal is a warning.
    ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  }

  void expect_all_kept(const std::string& script) const {
    EXPECT_EQ(stored(0), good) << script;
    EXPECT_EQ(stored(1), page_text(1)) << script;
    EXPECT_EQ(stored(2), page_text(2)) << script;
  }
  void expect_failure_that_keeps_all(const std::string& script) const {
    EXPECT_NE(in_pages(script).status, 0) << script;
    expect_all_kept(script);
  }
};

TEST_F(TwoPaths, AWalkThroughAStepRemovesNothing) {
  for (const char* top : {".by", ".by/kind", ".where", ".where/kind/eq", ".order"}) {
    for (const char* remover :
         {"rm -rf ", "mkdir -p $WORK/empty; rsync -r --delete $WORK/empty/ ", "rclone delete ",
          "python3 -c 'import shutil, sys; shutil.rmtree(sys.argv[1])' "})
      expect_failure_that_keeps_all(std::string(remover) + top);
  }
  expect_failure_that_keeps_all("find .by -type f -delete");
  // As node's rmSync does it.
  expect_failure_that_keeps_all(R"(python3 -c 'import os
def remove(path):
    if not os.path.isdir(path): return os.unlink(path)
    for name in os.listdir(path): remove(path + "/" + name)
remove(".by")')");
  expect_failure_that_keeps_all("rm -rf .pretty");
  EXPECT_THAT(errors(), HasSubstr("the collection's own records, and no cache"));
}

TEST_F(TwoPaths, AViewThatIsNamedCanBeRemoved) {
  do_in_pages("ls .by .by/kind; rm -r .by/kind/k1");
  EXPECT_FALSE(is_stored(0));
  do_in_pages("rm -r .last/1");
  EXPECT_FALSE(is_stored(2));
  EXPECT_TRUE(is_stored(1));
  do_in_pages(R"(python3 -c 'import os, shutil; shutil.rmtree(".by/kind/" + os.listdir(".by/kind")[0])')");
  EXPECT_FALSE(is_stored(1));
}

TEST_F(TwoPaths, AGlobOfViewsCanBeRemoved) {
  do_in_pages("rm -r .by/slug/page-1/.pretty && (rm -r .by/kind/*)");
  EXPECT_FALSE(is_stored(0) || is_stored(1) || is_stored(2));
}

TEST_F(TwoPaths, OnlyAnEmptyViewTakesRmdir) {
  for (const char* view : {".by/kind/k0", ".by/kind", ".first/1", ".field/kind"})
    EXPECT_EQ(::rmdir((mnt / "pages" / view).c_str()) == 0 ? 0 : errno, ENOTEMPTY) << view;
  EXPECT_EQ(::rmdir((mnt / "pages/.by/kind/none").c_str()), 0);
}

class ToolOnTwoPaths : public TwoPaths, public testing::WithParamInterface<const char*> {};

TEST_P(ToolOnTwoPaths, LosesNoRecord) {
  const Names places = {".",       ".by/kind/k0",         ".by/status/live",
                        ".pretty", ".by/kind/k1/.pretty", ".field/kind"};
  for (const std::string& from : places) {
    for (const std::string& to : places) {
      if (from == to) continue;
      const std::string script = fmt::format("from=$PWD/{} to=$PWD/{}; {}", from, to, GetParam());
      std::ignore = in_pages(script);
      ASSERT_TRUE(is_stored(0) && is_stored(1) && is_stored(2)) << script;
      ASSERT_EQ(do_in_pages("jq -r .data.kind *.jsonc; rm -f *.txt"), "k1\nk0\nk0\n") << script;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Tools, ToolOnTwoPaths,
    testing::Values(
        "mv $from/*.jsonc $to/", "for f in $from/*.jsonc; do cp $f $to/ && rm $f; done",
        "rsync -a --remove-source-files $from/ $to/", "rclone move --retries 1 $from $to",
        "for run in 1 2; do unison -batch -silent -confirmbigdel=false -perms 0 $from $to; done"));

TEST_F(TwoPaths, AMoveIsRefusedAlthoughTheViewsGrowAndAreListedAgain) {
  const std::array views = {mnt / "pages/.by/kind/k0", mnt / "pages/.where/kind/eq/k0"};
  for (const fs::path& view : views) ASSERT_EQ(std::distance(fs::directory_iterator(view), {}), 2);
  pages.put(nth_id(2), page_text(2));
  ASSERT_EQ(save(shown(nth_id(4)), page_text(4)), 0);
  for (const fs::path& view : views) {
    ASSERT_EQ(output_of("find " + word(view) + " -type f | wc -l"), "3\n");
    for (const std::uint64_t number : {1U, 2U}) ASSERT_TRUE(fs::exists(view / nth_id(number).file_name()));
  }
  EXPECT_EQ(errno_of([&] { fs::remove(views[0] / nth_id(1).file_name()); }), EPERM);
}

TEST_F(TwoPaths, ARecordThatAViewHidesIsNotOverwritten) {
  fs::create_directory(work / "old");
  write_file(work / "old" / nth_id(0).file_name(), page_text(0));
  for (const char* script :
       {"rsync -ru $WORK/old/ .by/kind/k0/", "rsync -r --ignore-existing $WORK/old/ .by/kind/k0/.pretty/",
        "rsync -ru --inplace $WORK/old/ .by/kind/k0/", "cat $R; cp -u $WORK/old/$R .by/kind/k0/",
        "rclone copy --update --retries 1 $WORK/old .by/kind/k0",
        "cp $WORK/old/$R new; mv new .by/kind/k0/$R",
        "echo x > $WORK/${R%.*}.txt; rsync -u $WORK/*.txt .by/kind/k0/.field/slug/"})
    expect_failure_that_keeps_all(script);
  EXPECT_THAT(errors(), HasSubstr("the record exists outside this view"));
  do_in_pages(R"(jq -c '.data.status = "gone"' $R > new && mv new .by/kind/k0/$R)");
  EXPECT_THAT(stored(0), HasSubstr("gone"));
}

// mv looks at a name that is taken. If it finds nothing, it goes on with attributes that it never got.
TEST_F(TwoPaths, AHiddenNameThatARenameFindsTakenCanBeExamined) {
  const fs::path scratch = mnt / "pages/new";
  const fs::path hidden = mnt / "pages/.by/kind/k0" / nth_id(0).file_name();
  write_file(scratch, page_text(0));
  ASSERT_FALSE(fs::exists(hidden));
  EXPECT_EQ(::renameat2(AT_FDCWD, scratch.c_str(), AT_FDCWD, hidden.c_str(), RENAME_NOREPLACE), -1);
  EXPECT_EQ(errno, EEXIST);
  EXPECT_TRUE(fs::is_regular_file(hidden));
  do_in_pages("test ! -e .by/kind/k0/$R");
  EXPECT_FALSE(fs::remove(hidden));
  expect_all_kept("rename");

  do_in_pages("touch -d @1000 new; mv -u new .by/kind/k0/$R; test -e new");
  expect_all_kept("mv -u");
}

}  // namespace
}  // namespace storhfs::test
