// The real tools, each with a bad save and then a good one.
#include <fmt/format.h>

#include <thread>

#include "engine/collection/presentation.h"
#include "tests/support/editing.h"
#include "tests/support/terminal.h"

namespace storhfs::test {
namespace {

struct Tool {
  std::string name;
  /// Makes $R hold what the file $SRC holds.
  std::string script;
};

std::ostream& operator<<(std::ostream& out, const Tool& tool) { return out << tool.name; }

std::vector<Tool> saving_tools() {
  const std::string vim = R"( -u NONE -i NONE -N -es -V1 -c 'set backupskip= writebackup updatecount=200 )";
  const std::string replace = R"(' -c %d -c "r $SRC" -c w -c 'qa!' $R)";
  const std::string stage =
      "rm -rf $WORK/s; cp -a . $WORK/s; cp $SRC $WORK/s/$R; touch -d @$((RANDOM * 9)) $WORK/s/$R\n";
  return {
      {"vim", "vim" + vim + "backupcopy=no" + replace},
      {"vimAuto", "vim" + vim + "backupcopy=auto" + replace},
      {"vimCopying", "vim" + vim + "backupcopy=yes" + replace},
      {"nvim", "nvim" + vim + "backupcopy=auto" + replace},
      {"nano", in_terminal("nano -I $R", R"(shows 'Read [0-9]+ line'; printf '\033t\022%s\r\017\r' "$SRC"
          shows 'Wrote|Error'; printf '\030n')") +
                   " && ! grep -qa 'Bad message' $WORK/screen"},
      {"emacs", R"x(emacs -Q --batch $R --eval "(progn
          (setq backup-enable-predicate (lambda (_) t) backup-inhibited nil make-backup-files t)
          (erase-buffer) (insert-file-contents \"$SRC\") (save-buffer))")x"},
      {"sed", R"(sed -i -e "1r $SRC" -e d $R)"},
      {"sedWithBackup", R"(sed -i.bak -e "1r $SRC" -e d $R)"},
      {"perl", R"(perl -0777 -i -pe 'open(F, $ENV{SRC}); $_ = <F>' $R)"},
      {"perlWithBackup", R"(perl -0777 -i.bak -pe 'open(F, $ENV{SRC}); $_ = <F>' $R)"},
      {"echo", R"x(echo "$(cat $SRC)" > $R)x"},
      {"cat", "cat $SRC > $R"},
      {"group", "{ head -c 30 $SRC; tail -c +31 $SRC; } > $R"},
      {"tee", "tee $R < $SRC >/dev/null"},
      {"cp", "cp $SRC $R"},
      {"cpArchive", "cp -a $SRC $R"},
      {"cpWithBackup", "cp -b $SRC $R"},
      {"cpRemoving", "cp --remove-destination $SRC $R"},
      {"mvInside", "cp $SRC draft && mv draft $R"},
      {"mvOutside", "cp $SRC $WORK/moved && mv $WORK/moved $R"},
      {"install", "install -m 644 $SRC $R"},
      {"tar", stage + "tar -C $WORK/s -c $R | tar x"},
      {"git",
       stage +
           R"(export GIT_DIR=$WORK/git; git init -q 2>/dev/null; git --work-tree=$WORK/s add $R; git --work-tree=. checkout -- $R)"},
      {"rsync", stage + "rsync -a $WORK/s/ ./"},
      {"rsyncInPlace", stage + "rsync -a --inplace $WORK/s/ ./"},
      {"rsyncDelete", stage + "rsync -a --delete $WORK/s/ ./"},
      {"rsyncDelayed", stage + "rsync -a --delay-updates $WORK/s/ ./"},
      {"rsyncWithBackup", stage + "rsync -ab $WORK/s/ ./"},
  };
}

class SavingTool : public EditingTest, public testing::WithParamInterface<Tool> {};
INSTANTIATE_TEST_SUITE_P(Promise, SavingTool, testing::ValuesIn(saving_tools()),
                         [](const auto& tool) { return tool.param.name; });

TEST_P(SavingTool, ARefusedSaveChangesNothingAndLosesNothingAndLeavesNoGap) {
  mount("-o unlink_delay=20").expect_warning("refused pages/" + nth_id(0).file_name() + ":1:");
  const auto before = file_tree(root / "pages/data");
  std::atomic<bool> gap = false;
  const std::jthread application([&, path = pages.path_of(nth_id(0))](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) gap = gap || !fs::exists(path);
  });

  const Finished refused = in_pages("export SRC=$BAD\n" + GetParam().script);
  EXPECT_TRUE(refused.status != 0 || refused.output.find("Bad message") != std::string::npos)
      << refused.output;
  do_in_pages("sync .");
  EXPECT_EQ(file_tree(root / "pages/data"), before);
  EXPECT_EQ(read_file(shown(nth_id(0))), page_text(0));
  EXPECT_EQ(rejected(), bad);
  EXPECT_THAT(errors(), testing::HasSubstr(".jsonc:1:82: expected ',' or '}'"));

  const Finished saved = in_pages("export SRC=$GOOD\n" + GetParam().script);
  EXPECT_EQ(saved.status, 0) << saved.output;
  EXPECT_EQ(stored(0), good);
  EXPECT_EQ(read_file(shown(nth_id(0))), good);
  do_in_pages("sync .");
  EXPECT_EQ(stored(0), good);
  EXPECT_FALSE(gap);
}

class PresentedSavingTool : public SavingTool {
 protected:
  /// The tool hands over `broken` and then `whole`, in a presentation's directory.
  void expect_refused_then_saved(const Presentation& presentation, const std::string& broken,
                                 const std::string& place, const std::string& whole,
                                 const std::string& record) {
    write_file(work / "bad", broken);
    write_file(work / "good", whole);
    const std::string start =
        fmt::format("cd {}; R={}\n", presentation.name(), presentation.file_name(nth_id(0)));
    const auto before = file_tree(root / "pages/data");
    const Finished refused = in_pages(start + "export SRC=$BAD\n" + GetParam().script);
    EXPECT_TRUE(refused.status != 0 || refused.output.find("Bad message") != std::string::npos)
        << refused.output;
    do_in_pages("sync .");
    EXPECT_EQ(file_tree(root / "pages/data"), before);
    EXPECT_THAT(errors(), testing::HasSubstr(place));

    const Finished saved = in_pages(start + "export SRC=$GOOD\n" + GetParam().script);
    EXPECT_EQ(saved.status, 0) << saved.output;
    do_in_pages("sync .");
    EXPECT_EQ(stored(0), record);
    EXPECT_EQ(do_in_pages(start + "cat $R"), whole);
    EXPECT_THAT(errors(), testing::Not(testing::HasSubstr("changes nothing")));
  }
};

INSTANTIATE_TEST_SUITE_P(Promise, PresentedSavingTool, testing::ValuesIn(saving_tools()),
                         [](const auto& tool) { return tool.param.name; });

TEST_P(PresentedSavingTool, SavesIndentedRecordsAndFields) {
  mount("-o unlink_delay=20").expect_warning("refused pages/");
  const std::string whole = Presentation::pretty().text_of(good).value_or("");
  expect_refused_then_saved(Presentation::pretty(), std::string(whole).erase(whole.find("\"k1\",") + 4, 1),
                            ".jsonc:6:5: expected ',' or '}'", whole, good);
  do_in_pages("rm -f *~ *.bak");
  expect_refused_then_saved(
      Presentation::of_field("slug"), "page-1\n", ".txt:1:1: the field \"slug\" must be unique",
      "<p class=\"a\">\n  more than thirty bytes of text\n</p>\n",
      std::string(good).replace(good.find("page-0"), 6,
                                R"(<p class=\"a\">\n  more than thirty bytes of text\n</p>)"));
}

}  // namespace
}  // namespace storhfs::test
