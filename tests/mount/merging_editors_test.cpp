// Real editors and tools set a record's name to Bea, and the application counts a login before, during or
// after.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/each_engine.h"
#include "tests/support/terminal.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// What a tool may do if the application writes between its read and its save.
enum class Overtaken : std::uint8_t { kMerges, kMayBeRefused };

struct MergingTool {
  std::string name;
  /// It runs `during` after it has read $R, and fails if its save does.
  std::string script;
  Overtaken overtaken = Overtaken::kMerges;
};

std::ostream& operator<<(std::ostream& out, const MergingTool& tool) { return out << tool.name; }

/// `app FROM TO` changes the record in the store. Each write gets a later second, since not all editors look
/// closer.
constexpr std::string_view kApplicationScript = R"(#!/bin/bash
file=$(echo $STORE/people/data/*/$R)
sed "s/$1/$2/" $file > $WORK/next
touch -r $file -d '10 seconds' $WORK/next; mv $WORK/next $file
until [[ $(stat -c %Y $WORK/mnt/people/$R) == $(stat -c %Y $file) ]]; do sleep 0.01; done
)";

std::string plugin(const std::string& name) {
  return (source_dir() / "mount-scripts/editors" / name).string();
}

/// The answers are for the warning that the file has changed.
std::string in_vim(const std::string& program, const std::string& settings, const std::string& commands) {
  return fmt::format(R"(printf '%s\n' 'set backupskip= writebackup {}' "edit $R" {} > $WORK/commands
    timeout 60 {} -u NONE -i NONE -N -n -es -S $WORK/commands -c qa! < <(yes))",
                     settings, commands, program);
}

std::string in_emacs(const std::string& settings, const std::string& steps) {
  return fmt::format(R"x(emacs -Q --batch --eval '(progn (load "userlock" nil t)
    (setq backup-enable-predicate (lambda (_) t) make-backup-files t) {}
    (fset (quote ask-user-about-supersession-threat) (quote ignore)) (fset (quote yes-or-no-p) (lambda (_) t))
    (defun change (from to) (goto-char 1) (search-forward from) (replace-match to t))
    (find-file (getenv "R")) {})')x",
                     settings, steps);
}

std::string in_nano(const std::string& options) {
  const std::string typist = R"(shows 'Read 1 line'; during; printf '\034Ann\rBea\ra\017\r'
    shows 'was modified|Wrote|Error'; grep -qaE 'Wrote|Error' $WORK/screen || printf y
    shows 'Wrote|Error'; printf '\030'; grep -qa Wrote $WORK/screen || printf n)";
  return fmt::format("mkdir -p $WORK/backups; {}\ngrep -qa Wrote $WORK/screen",
                     in_terminal("nano -I " + options + " $R", typist));
}

std::vector<MergingTool> saving_editors() {
  constexpr auto kRereads = Overtaken::kMayBeRefused;
  std::vector<MergingTool> tools = {{"nano", in_nano("")},
                                    {"nanoBackup", in_nano("-B")},
                                    {"nanoBackupElsewhere", in_nano("-B -C $WORK/backups"), kRereads}};
  const std::string save = R"x("call system('during')" s/Ann/Bea/ write)x";
  const std::string plugged = "--cmd 'source " + plugin("storhfs.vim") + "'";
  for (const std::string vim : {"vim", "nvim"}) {
    const std::string elsewhere = "backupdir='$WORK'";
    tools.push_back({vim, in_vim(vim, "backupcopy=no backupdir=.", save)});
    tools.push_back({vim + "Copying", in_vim(vim, "backupcopy=yes backupdir=.", save)});
    tools.push_back({vim + "BackupElsewhere", in_vim(vim, elsewhere, save), kRereads});
    tools.push_back(
        {vim + "Plugin", in_vim(fmt::format("{} {}", vim, plugged), "backupcopy=yes " + elsewhere, save)});
  }
  tools.push_back({"vimUnderAnotherName", "ln -sf $(command -v vim) $WORK/.vim-wrapped\n" +
                                              in_vim(".vim-wrapped", "backupcopy=yes backupdir=.", save)});
  // emacs compares the file with its buffer if that is changed after the file was.
  const std::string edit_first = R"((change "Ann" "Bea") (call-process "during") (save-buffer))";
  const std::string edit_later = R"((call-process "during") (change "Ann" "Bea") (save-buffer))";
  const std::string elsewhere = R"((setq backup-directory-alist (list (cons "." (getenv "WORK")))))";
  tools.push_back({"emacs", in_emacs("", edit_first)});
  tools.push_back({"emacsCopying", in_emacs("(setq backup-by-copying t)", edit_first)});
  tools.push_back({"emacsComparing", in_emacs("", edit_later), kRereads});
  tools.push_back({"emacsBackupElsewhere", in_emacs(elsewhere, edit_first), kRereads});
  tools.push_back(
      {"emacsPlugin",
       in_emacs(fmt::format(R"({} (load "{}" nil t))", elsewhere, plugin("storhfs.el")), edit_later)});
  return tools;
}

/// A stand-in for ssh holds the new name back until the receiver has opened the record and its temporary
/// file.
constexpr std::string_view kPausedRsync = R"(cat > $WORK/relay <<'END'
import glob, os, time
while data := os.read(0, 65536):
    before, name, after = data.partition(b"Bea")
    os.write(1, before)
    if name:
        while not glob.glob("." + os.environ["R"] + ".*"): time.sleep(0.01)
        os.system("during")
    os.write(1, name + after)
END
    echo 'shift; "$@" < <(python3 $WORK/relay)' > $WORK/shell
    sed s/Ann/Bea/ $R > $WORK/$R; rsync -I --timeout 60 -e "bash $WORK/shell" $WORK/$R stand-in:$PWD/)";

/// The filter runs after git has read the record.
constexpr std::string_view kPausedGitApply = R"(export GIT_DIR=$WORK/$R.git GIT_WORK_TREE=$PWD; git init -q
    echo '* filter=slow' > $GIT_DIR/info/attributes; git config filter.slow.clean 'cat; during'
    { printf '%s\n' "--- a/$R" "+++ b/$R" '@@ -1 +1 @@'; sed 'h; s/^/-/p; g; s/^/+/; s/Ann/Bea/' $R; } > $WORK/patch
    git apply $WORK/patch)";

std::vector<MergingTool> saving_scripts() {
  constexpr auto kPipeline = Overtaken::kMayBeRefused;
  const std::string edited = "sed s/Ann/Bea/ $R > $WORK/$R; during; ";
  const auto python = [](const std::string& code) {
    return "python3 -c 'import os, shutil\nR = os.environ[\"R\"]\n" + code + "'";
  };
  const auto php = [](const std::string& code) { return "php -n -r '$R = getenv(\"R\"); " + code + "'"; };
  const std::string read = R"(text = open(R).read().replace("Ann", "Bea"); os.system("during"); )";
  return {
      {"sed", "sed -i -e '1e during' -e s/Ann/Bea/ $R"},
      {"sedBackup", "sed -i.bak -e '1e during' -e s/Ann/Bea/ $R"},
      {"perl", R"(perl -i -pe 'system "during"; s/Ann/Bea/' $R)"},
      {"perlBackup", R"(perl -i.bak -pe 'system "during"; s/Ann/Bea/' $R)"},
      {"jq", R"(jq -c '.data.name = "Bea"' $R > tmp; during; mv tmp $R)"},
      {"jqInAPipe", R"(cat $R | jq -c '.data.name = "Bea"' > tmp; during; mv tmp $R)", kPipeline},
      {"jqElsewhere", R"(jq -c '.data.name = "Bea"' $R > $WORK/tmp; during; mv $WORK/tmp $R)", kPipeline},
      {"sponge", R"({ jq -c '.data.name = "Bea"' $R; during; } | sponge $R)", kPipeline},
      {"spongeInTheMount", R"({ jq -c '.data.name = "Bea"' $R; during; } | TMPDIR=. sponge $R)", kPipeline},
      {"echo", R"(read -r text < $R; during; echo "${text/Ann/Bea}" > $R)"},
      {"python", python(read + "\nwith open(R, \"w\") as file: file.write(text)")},
      {"pythonMove",
       python(read + "\nwith open(\"tmp\", \"w\") as file: file.write(text)\nshutil.move(\"tmp\", R)")},
      {"pythonReadingTwice", python(read + "open(R).read()\nwith open(R, \"w\") as file: file.write(text)"),
       kPipeline},
      {"php",
       php(R"($text = file_get_contents($R); system("during"); exit(file_put_contents($R, str_replace("Ann", "Bea", $text)) ? 0 : 1);)")},
      {"phpInPlace",
       php(R"($file = fopen($R, "r+"); $text = fread($file, 4096); system("during"); rewind($file); exit(fwrite($file, str_replace("Ann", "Bea", $text)) ? 0 : 1);)")},
      {"sftp",
       R"(printf '%s\n' "get $PWD/$R $WORK/got" '!during' "!sed -i s/Ann/Bea/ $WORK/got" "put $WORK/got $PWD/$R" |
                  sftp -q -b - -D /usr/lib/openssh/sftp-server)"},
      {"cp", edited + "cp $WORK/$R .", kPipeline},
      {"rsync", std::string(kPausedRsync)},
      {"gitApply", std::string(kPausedGitApply)},
  };
}

class EditingPeople : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    write_file(work / "app", kApplicationScript);
    fs::permissions(work / "app", fs::perms::owner_all);
    if (!IsSkipped()) excuse_refusals(mount("-o unlink_delay=20"));
  }

  /// Runs the script on a record of its own and in a session of its own.
  Finished attempt(const std::string& script, const std::string& during = "") {
    id_ = nth_id(++attempts_);
    people_.put(id_, record_text(id_, R"({"name":"Ann","city":"Oslo","logins":0})"));
    write_file(work / "during", "#!/bin/sh\n" + during + '\n');
    fs::permissions(work / "during", fs::perms::owner_all);
    write_file(work / "script", script);
    return run(fmt::format("{}R={} PATH=$WORK:$(dirname {}):$PATH; setsid -w bash -eo pipefail $WORK/script",
                           prelude(), id_.file_name(), program()),
               mnt / "people");
  }

  /// The name and the logins in the store.
  [[nodiscard]] std::string person() const {
    const nlohmann::json data = nlohmann::json::parse(read_file(people_.path_of(id_))).at("data");
    return fmt::format("{} {}", data.at("name").get<std::string>(), data.at("logins").dump());
  }

  [[nodiscard]] bool was_refused() const {
    return errors().find(id_.text() + ".jsonc: ") != std::string::npos;
  }

  const std::string login = "app :0 :1";

 private:
  OutsideWriter people_{root / "people"};
  RecordId id_;
  std::uint64_t attempts_ = 0;
};

class BesideALogin : public EditingPeople, public testing::WithParamInterface<MergingTool> {};

INSTANTIATE_TEST_SUITE_P(Editors, BesideALogin, testing::ValuesIn(saving_editors()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Scripts, BesideALogin, testing::ValuesIn(saving_scripts()),
                         testing::PrintToStringParamName());

TEST_P(BesideALogin, PromiseNoBlindReverts) {
  const std::string& script = GetParam().script;
  for (const std::string& around :
       {fmt::format("{}\n{}", login, script), fmt::format("{}\n{}", script, login)}) {
    const Finished finished = attempt(around);
    EXPECT_EQ(finished.status, 0) << finished.output;
    EXPECT_EQ(person(), "Bea 1");
    EXPECT_FALSE(was_refused()) << errors();
  }

  const Finished during = attempt(script, login);
  const bool is_refused = GetParam().overtaken == Overtaken::kMayBeRefused && during.status != 0;
  EXPECT_EQ(during.status != 0, is_refused) << during.output;
  EXPECT_EQ(was_refused(), is_refused) << errors();
  EXPECT_EQ(person(), is_refused ? "Ann 1" : "Bea 1");
}

/// The tools that read the record only once.
class BesideARenaming : public BesideALogin {};

std::vector<MergingTool> tools_that_merge() {
  std::vector<MergingTool> tools = saving_editors();
  for (MergingTool& script : saving_scripts()) tools.push_back(std::move(script));
  std::erase_if(tools, [](const MergingTool& tool) { return tool.overtaken != Overtaken::kMerges; });
  return tools;
}

INSTANTIATE_TEST_SUITE_P(Promise, BesideARenaming, testing::ValuesIn(tools_that_merge()),
                         testing::PrintToStringParamName());

TEST_P(BesideARenaming, SuccessMeansThatItHappened) {
  const Finished finished = attempt(GetParam().script, "app Ann Cy");
  EXPECT_NE(finished.status, 0) << finished.output;
  EXPECT_TRUE(was_refused());
  EXPECT_EQ(person(), "Cy 0");
}

// A copy means all its bytes, whatever the application wrote before.
TEST_F(EditingPeople, ACopyFromElsewhereIsStoredAsItIs) {
  const std::string git =
      "git -c user.name=t -c user.email=t@example.org --git-dir $WORK/$R.git --work-tree ";
  for (const std::string& copy :
       {std::string("rsync -I $WORK/$R ."), std::string("rsync -I --inplace $WORK/$R ."),
        std::string(R"(echo "put $WORK/$R $PWD/$R" | sftp -q -b - -D /usr/lib/openssh/sftp-server)"),
        fmt::format("(cd $WORK; {0}. init -q; {0}. add $R; {0}. commit -qm one); {0}. checkout -q HEAD -- $R",
                    git)}) {
    const std::string prepare = "sed s/Ann/Bea/ $STORE/people/data/*/$R > $WORK/$R\n";
    Finished finished = attempt(fmt::format("{}{}\n{}", prepare, login, copy));
    EXPECT_EQ(finished.status, 0) << copy << finished.output;
    EXPECT_EQ(person(), "Bea 0") << copy;
    finished = attempt(fmt::format("{}{}\n{}", prepare, copy, login));
    EXPECT_EQ(finished.status, 0) << copy << finished.output;
    EXPECT_EQ(person(), "Bea 1") << copy;
  }
}

TEST_F(EditingPeople, GitFailsWhereItsCheckoutIsRefused) {
  // The filter runs after git has compared the record, and before it writes.
  const Finished finished = attempt(R"(export GIT_DIR=$WORK/git GIT_WORK_TREE=$PWD
    git init -q; git config user.name t; git config user.email t@example.org
    sed -i s/Ann/Bea/ $R; git add $R; git commit -qm one; sed -i s/Bea/Ann/ $R
    echo '* filter=slow' > $GIT_DIR/info/attributes; git config filter.slow.smudge 'during; cat'
    cat $R; git checkout -q HEAD -- $R)",
                                    "app Ann Cy");
  EXPECT_NE(finished.status, 0);
  EXPECT_THAT(finished.output, HasSubstr("unable to "));
  EXPECT_EQ(person(), "Cy 0");
}

TEST_F(EditingPeople, GitsOwnSecondTryDoesNotWinAConflict) {
  const std::string checkout = R"(export GIT_DIR=$WORK/$R.git GIT_WORK_TREE=$PWD
    git init -q; git add $R; sed -i s/Ann/Beate/ $R; git diff; during; git checkout -q -- $R)";
  EXPECT_NE(attempt(checkout + " || { sync .; exit 1; }", login).status, 0);
  EXPECT_EQ(person(), "Beate 1");
  EXPECT_EQ(attempt(checkout + " || git checkout -q -- $R", login).status, 0);
  EXPECT_EQ(person(), "Ann 0");
}

TEST_F(EditingPeople, APipelineIsRefusedAlthoughItsSessionWritesAnotherFieldMeanwhile) {
  for (const std::string setup : {"F=$R", "F=.field/logins/${R%.jsonc}.txt"}) {
    for (const char* write :
         {"storhfs update $R --set city=Rome", "echo Rome > .field/city/${R%.jsonc}.txt"}) {
      const std::string script = fmt::format(
          "{}; sed 's/Ann/Bea/; s/^0/7/' $F > $WORK/new; during; {}; cp $WORK/new $F", setup, write);
      EXPECT_NE(attempt(script, login).status, 0) << script;
      EXPECT_EQ(person(), "Ann 1") << script;
      EXPECT_EQ(attempt(script).status, 0) << script;
      EXPECT_EQ(person(), setup == "F=$R" ? "Bea 0" : "Ann 7") << script;
    }
  }
}

TEST_F(EditingPeople, AFilterThatChangesNothingIsRefusedUnlessItRenamesItsOwnCopy) {
  EXPECT_EQ(attempt("sed -i -e '1e during' -e s/nobody/somebody/ $R", login).status, 0);
  EXPECT_EQ(person(), "Ann 1");
  EXPECT_NE(attempt("jq . $R > tmp; during; mv tmp $R", login).status, 0);
  EXPECT_EQ(person(), "Ann 1");
}

TEST_F(EditingPeople, ABackupRollsBackWhatItsSessionWrote) {
  for (const char* script :
       {"cp $R bak; sed -i s/Ann/Bea/ $R; mv bak $R", "sed -i.bak s/Ann/Bea/ $R; mv $R.bak $R",
        R"(python3 -c 'import os, shutil; R = os.environ["R"]; shutil.copyfile(R, "bak")
os.system("sed -i s/Ann/Bea/ $R"); os.rename("bak", R)')"}) {
    EXPECT_EQ(attempt(script).status, 0) << script;
    EXPECT_EQ(person(), "Ann 0") << script;
  }
  EXPECT_NE(attempt("cp $R bak; sed -i s/Ann/Bea/ $R; during; mv bak $R", login).status, 0);
  EXPECT_EQ(person(), "Bea 1");
}

TEST_F(EditingPeople, AToolThatFallsBackToCopyingDoesNotWinAConflict) {
  EXPECT_NE(
      attempt(
          R"(python3 -c 'import os, shutil; R = os.environ["R"]; text = open(R).read(); os.system("during")
with open("tmp", "w") as file: file.write(text.replace("Ann", "Bea"))
shutil.move("tmp", R)')",
          "app Ann Cy")
          .status,
      0);
  EXPECT_EQ(person(), "Cy 0");
}

TEST_F(EditingPeople, VimsSecondSaveIsMergedOnceItHasShownThatItReadsForBackups) {
  attempt(in_vim("vim", "backupcopy=yes backupdir='$WORK'",
                 R"x("call system('during')" s/Ann/Bea/ 'silent! write' write)x"),
          login);
  EXPECT_TRUE(was_refused());
  EXPECT_EQ(person(), "Bea 1");
}

TEST_F(EditingPeople, ACorrectionAfterAReloadIsRefusedButStoredWithAPlugin) {
  const std::string in_vims = R"x("call system('during')" edit! s/:1/:0/ s/Ann/Bea/ write)x";
  const std::string in_emacses =
      R"((call-process "during") (revert-buffer t t) (change ":1" ":0") (change "Ann" "Bea") (save-buffer))";
  for (const std::string& plain : {in_vim("vim", "backupdir=.", in_vims), in_emacs("", in_emacses)}) {
    EXPECT_NE(attempt(plain, login).status, 0);
    EXPECT_EQ(person(), "Ann 1");
  }
  const std::string source = " --cmd 'source " + plugin("storhfs.vim") + "'";
  for (const std::string& plugged :
       {in_vim("vim" + source, "", in_vims), in_vim("nvim" + source, "", in_vims),
        in_emacs(fmt::format(R"((load "{}" nil t))", plugin("storhfs.el")), in_emacses)}) {
    const Finished finished = attempt(plugged, login);
    EXPECT_EQ(finished.status, 0) << finished.output;
    EXPECT_EQ(person(), "Bea 0");
  }
}

TEST_F(EditingPeople, WithAPluginALaterWriteOfItsOwnIsNotReverted) {
  const std::string vim = "vim --cmd 'source " + plugin("storhfs.vim") + "'";
  for (const char* later : {R"x("call system('storhfs update $R --set name=Cy')")x",
                            R"x("edit .field/name/${R%.jsonc}.txt" s/Bea/Cy/ write 'buffer 1')x"}) {
    const Finished finished =
        attempt(in_vim(vim, "hidden", fmt::format("s/Ann/Bea/ write {} s/:0/:5/ write!", later)));
    EXPECT_EQ(finished.status, 0) << finished.output;
    EXPECT_EQ(person(), "Cy 5") << later;
  }
}

TEST_F(EditingPeople, ThePluginsShowTheReasonAndTheNextSaveWins) {
  const std::string in_vims =
      R"x("call system('during')" s/Ann/Bea/ try write catch "call writefile([v:exception], '$WORK/said')" endtry write)x";
  const std::string source = " --cmd 'source " + plugin("storhfs.vim") + "'";
  for (const std::string& script : {in_vim("vim" + source, "", in_vims), in_vim("nvim" + source, "", in_vims),
                                    in_emacs(fmt::format(R"((load "{}" nil t))", plugin("storhfs.el")),
                                             R"((call-process "during") (change "Ann" "Bea")
          (condition-case failure (save-buffer) (error (write-region (cadr failure) nil (concat (getenv "WORK") "/said"))))
          (save-buffer))")}) {
    fs::remove(work / "said");
    const Finished finished = attempt(script, "app Ann Cy");
    EXPECT_THAT(read_file(work / "said"), testing::AllOf(HasSubstr(R"(someone else has changed "name" too)"),
                                                         HasSubstr("storhfs edit ")));
    EXPECT_EQ(person(), "Bea 0") << finished.output;
  }
}

}  // namespace
}  // namespace storhfs::test
