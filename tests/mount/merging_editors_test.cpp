// The real editors: open, let the application write, save over the warning, and do all that once more.
#include <fmt/format.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

struct MergingEditor {
  std::string name;
  /// Changes Ann to Bea, saves, changes Oslo to Rome, and saves. It runs `login` before each save.
  std::string script;
  /// The one line that `errors` then has, as a regular expression; empty for none.
  std::string errors;
};

std::ostream& operator<<(std::ostream& out, const MergingEditor& editor) { return out << editor.name; }

/// Each write gets a later second, since not all editors look closer.
constexpr std::string_view kLogin = R"(#!/bin/bash
file=$(echo $STORE/people/data/*/$R)
logins=$(($(grep -o '"logins":[0-9]*' $file | cut -d: -f2) + 1))
sed "s/\"logins\":[0-9]*/\"logins\":$logins/" $file > $WORK/next
touch -d "$((logins * 10)) seconds" $WORK/next; mv $WORK/next $file
until [[ $(stat -c %Y $WORK/mnt/people/$R) == $(stat -c %Y $file) ]]; do sleep 0.01; done
)";

/// `shows TEXT N` waits until the screen has had the text N times, and `stored TEXT` until the store has it.
std::string on_terminal(const std::string& command, const std::string& keys) {
  return fmt::format(R"(: > $WORK/screen
      shows() {{ until (($(grep -aoE "$1" $WORK/screen | wc -l) >= ${{2-1}})); do sleep 0.01; done; }}
      stored() {{ until grep -qs "$1" $STORE/people/data/*/$R; do sleep 0.01; done; }}
      {{ {}; }} | TERM=xterm timeout 60 script -qfec "stty cols 250 rows 30; {}" $WORK/screen >/dev/null)",
                     keys, command);
}

std::string in_vim(const std::string& program, const std::string& backups) {
  return on_terminal(
      program + " -u NONE -i NONE -N -c 'set backupskip= writebackup backupcopy=" + backups + "' $R",
      R"(shows Oslo; login; printf ':s/Ann/Bea/\r:w\r'; shows 'really want'; printf y; stored Bea
                        shows written; login; printf '\r:s/Oslo/Rome/\r:w\r'; shows 'really want' 2; printf y
                        stored Rome; shows written 2; printf '\r:wq\r')");
}

std::string in_emacs(const std::string& copying) {
  return fmt::format(R"x(emacs -Q --batch $R --eval "(progn (load \"userlock\")
      (setq backup-enable-predicate (lambda (_) t) backup-inhibited nil make-backup-files t backup-by-copying {})
      (setq warnings 0)
      (defun agree (&rest _) (setq warnings (1+ warnings)))
      (fset 'ask-user-about-supersession-threat 'agree) (fset 'yes-or-no-p 'agree)
      (dolist (edit '((\"Ann\" . \"Bea\") (\"Oslo\" . \"Rome\")))
        (call-process \"login\") (goto-char 1) (search-forward (car edit)) (replace-match (cdr edit) t) (save-buffer))
      (kill-emacs (if (>= warnings 2) 0 1)))")x",
                     copying);
}

std::vector<MergingEditor> merging_editors() {
  // The last save is of an untouched buffer. After a read for the backup, it looks like a reload and a
  // revert.
  const std::string doubt =
      R"([^ ]+ people/[^ ]+: kept the newer "logins", which the editor seems not to have loaded.*)";
  return {{"vim", in_vim("vim", "no")},
          {"vimCopying", in_vim("vim", "yes"), doubt},
          {"nvim", in_vim("nvim", "auto")},
          {"nvimCopying", in_vim("nvim", "yes"), doubt},
          {"nano", on_terminal("nano -I $R", R"(shows 'Read 1 line'; login; printf '\034Ann\rBea\ra\017\r'
                                                shows 'was modified'; printf y; stored Bea; shows Wrote; login
                                                printf '\034Oslo\rRome\ra\017\r'; shows 'was modified' 2; printf y
                                                stored Rome; printf '\030')")},
          {"emacs", in_emacs("nil")},
          {"emacsCopying", in_emacs("t")}};
}

class EditorMerging : public EditingTest, public testing::WithParamInterface<MergingEditor> {};
INSTANTIATE_TEST_SUITE_P(Promise, EditorMerging, testing::ValuesIn(merging_editors()),
                         testing::PrintToStringParamName());

TEST_P(EditorMerging, NoBlindReverts) {
  const OutsideWriter people(root / "people");
  people.put(nth_id(0), record_text(nth_id(0), R"({"name":"Ann","city":"Oslo","price":35.0,"logins":0})"));
  write_file(work / "login", kLogin);
  fs::permissions(work / "login", fs::perms::owner_all);
  mount("-o unlink_delay=20");
  const Finished finished = run(prelude() + "PATH=$WORK:$PATH\n" + GetParam().script, mnt / "people");
  EXPECT_EQ(finished.status, 0) << finished.output
                                << (fs::exists(work / "screen") ? read_file(work / "screen") : "");
  EXPECT_EQ(read_file(people.path_of(nth_id(0))),
            record_text(nth_id(0), R"({"name":"Bea","city":"Rome","price":35.0,"logins":2})"));
  if (GetParam().errors.empty()) {
    EXPECT_EQ(errors(), "");
  } else {
    EXPECT_THAT(split_lines(errors()), testing::ElementsAre(testing::MatchesRegex(GetParam().errors)));
  }
}

using ReloadingInVim = EditingTest;

TEST_F(ReloadingInVim, WhatIsTypedBackAtOnceIsSavedOrNamed) {
  mount();
  const auto type_back_after_undo = [&](const std::string& backups) {
    do_in_pages(fmt::format(
        R"x(vim -u NONE -i NONE -N -es -c 'set backupskip= writebackup backupcopy={}' -c s/page-0/mine/ -c w \
              -c "call system(\"{} undo $R\")" -c 'e!' -c s/page-0/mine/ -c wq $R)x",
        backups, program()));
  };
  type_back_after_undo("yes");
  EXPECT_THAT(stored(0) + errors(), testing::AnyOf(HasSubstr("mine"), HasSubstr(R"(kept the newer "slug")")));
  ASSERT_EQ(save(shown(nth_id(0)), page_text(0)), 0);
  type_back_after_undo("no");
  EXPECT_THAT(stored(0), HasSubstr("mine"));
}

}  // namespace
}  // namespace storhfs::test
