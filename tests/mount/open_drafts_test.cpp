#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class OpenDraft : public EachEngineTest {
 protected:
  /// Writes a new version of note 0 through `path`, with `meanwhile` halfway. Returns the errno of the close.
  static int edit_around(const fs::path& path, const std::function<void()>& meanwhile, bool syncs = false) {
    const std::string text = note_text(0, 1);
    OpenFile draft(path, O_WRONLY | O_CREAT | O_TRUNC);
    EXPECT_EQ(draft.write(text.substr(0, 20)), 0);
    meanwhile();
    EXPECT_EQ(draft.write(text.substr(20)), 0);
    if (!syncs) return draft.close();
    const int synced = draft.sync();
    EXPECT_EQ(draft.close(), synced);
    return synced;
  }

  void expect_rejected(const std::string& reason, const std::string& in_store) {
    mounted().expect_warning(reason);
    EXPECT_THAT(split_lines(errors()), testing::ElementsAre(HasSubstr(reason)));
    EXPECT_EQ(rejected(), note_text(0, 1));
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), in_store);
  }

  void replace_note() const {
    write_file(mnt / notes() / "new", note_text(0, 2));
    fs::rename(mnt / notes() / "new", note(0));
  }

  const std::string removed = "was removed while it was open";
  const std::string replaced = "was replaced while it was open";
  const fs::path archived = mnt / "archive" / nth_id(0).file_name();
};
INSTANTIATE_TEST_SUITE_P(Engines, OpenDraft, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(OpenDraft, FollowsAMoveToAnotherCollection) {
  mount(GetParam().arguments);
  EXPECT_EQ(edit_around(note(0), [&] { fs::rename(note(0), archived); }), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(read_file(archive.path_of(nth_id(0))), note_text(0, 1));
  EXPECT_EQ(stored_note(0), "");
}

TEST_P(OpenDraft, FollowsAMoveToAScratchName) {
  mount(GetParam().arguments);
  const fs::path scratch = mnt / notes() / "aside";
  EXPECT_EQ(edit_around(note(0), [&] { fs::rename(note(0), scratch); }), 0);
  EXPECT_EQ(read_file(scratch), note_text(0, 1));
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), "");
}

TEST_P(OpenDraft, IsRejectedAtCloseAfterARemoval) {
  mount(GetParam().arguments);
  EXPECT_EQ(edit_around(note(0), [&] { fs::remove(note(0)); }), ESTALE);
  expect_rejected(removed, "");
}

TEST_P(OpenDraft, IsRejectedAtFsyncAfterARemovalWithoutDelay) {
  mount(GetParam().arguments + " -o unlink_delay=0");
  EXPECT_EQ(edit_around(note(0), [&] { fs::remove(note(0)); }, true), ESTALE);
  expect_rejected(removed, "");
}

TEST_P(OpenDraft, InAViewIsRejectedAfterARemovalInTheCollection) {
  mount(GetParam().arguments);
  EXPECT_EQ(edit_around(mnt / notes() / ".by/n/0" / nth_id(0).file_name(), [&] { fs::remove(note(0)); }),
            ESTALE);
  expect_rejected(removed, "");
}

TEST_P(OpenDraft, DoesNotUndoARemovalAndRecreation) {
  mount(GetParam().arguments);
  const auto recreate = [&] {
    fs::remove(note(0));
    EXPECT_EQ(save(note(0), note_text(0, 2)), 0);
  };
  EXPECT_EQ(edit_around(note(0), recreate), ESTALE);
  expect_rejected(removed, note_text(0, 2));
}

TEST_P(OpenDraft, IsRejectedAfterAScratchFileIsRenamedOntoIt) {
  mount(GetParam().arguments);
  EXPECT_EQ(edit_around(note(0), [&] { replace_note(); }), ESTALE);
  expect_rejected(replaced, note_text(0, 2));
}

TEST_P(OpenDraft, IsRejectedAfterARecordIsMovedOntoIt) {
  archive.put(nth_id(0), note_text(0, 2));
  mount(GetParam().arguments);
  EXPECT_EQ(edit_around(note(0), [&] { fs::rename(archived, note(0)); }, true), ESTALE);
  expect_rejected(replaced, note_text(0, 2));
}

TEST_P(OpenDraft, ThatWasNeverWrittenClosesQuietly) {
  mount(GetParam().arguments);
  OpenFile overwritten(note(0), O_RDWR);
  OpenFile unlinked(note(1), O_RDWR);
  replace_note();
  fs::remove(note(1));
  EXPECT_EQ(overwritten.close(), 0);
  EXPECT_EQ(unlinked.close(), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_notes(), note_text(0, 2) + note_text(2));
  EXPECT_EQ(errors(), "");
}

TEST_P(OpenDraft, IsStillSavedAfterAPutByTheApplication) {
  mount(GetParam().arguments);
  const auto put = [&] {
    put_note(0, 2);
    EXPECT_EQ(read_file(note(0)), note_text(0, 2));
  };
  EXPECT_EQ(edit_around(note(0), put), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), note_text(0, 1));
}

TEST_P(OpenDraft, IsNotSharedByTwoProcessesThatCreateOneName) {
  mount(GetParam().arguments);
  // In step, each writes its own digit in two places: one of them early, and the other late.
  const std::string creators = R"(
    pipe(my $from_child, my $to_parent); pipe(my $from_parent, my $to_child);
    my $child = fork;
    my ($in, $out, $digit) = $child ? ($from_child, $to_child, 1) : ($from_parent, $to_parent, 2);
    close($child ? $to_parent : $to_child);
    sub meet { syswrite($out, 'x'); sysread($in, my $byte, 1) or die "alone\n" }
    for my $id (@ARGV) {
      meet; open(my $file, '>', "$id.jsonc") or die "open: $!\n";
      for my $part (qq({"id":"$id","data":{"n":$digit), "$digit}}\n") {
        meet; syswrite($file, $part) or die "write: $!\n";
      }
      meet; close($file) or die "close: $!\n";
    }
    exit($child && wait && $? ? 1 : 0);
  )";
  const std::uint64_t end = 3 + rounds(100);
  std::string ids;
  for (std::uint64_t number = 3; number < end; ++number) ids += ' ' + nth_id(number).text();
  output_of("perl -e " + word(creators) + ids, mnt / notes());
  EXPECT_EQ(sync_errno(mnt), 0);
  const std::string all = stored_notes();
  for (std::uint64_t number = 3; number < end; ++number)
    ASSERT_THAT(all, testing::AnyOf(HasSubstr(note_text(number, 11)), HasSubstr(note_text(number, 22))));
}

class OpenJob : public OpenDraft {};
INSTANTIATE_TEST_SUITE_P(Engines, OpenJob,
                         testing::Values(Setting{"queue", Engine::kQueue, ""},
                                         Setting{"batch", Engine::kQueue, "-o commit=batch"}));

TEST_P(OpenJob, FollowsAChangeOfState) {
  mount(GetParam().arguments);
  const fs::path claimed = mnt / "notes/processing" / nth_id(0).file_name();
  EXPECT_EQ(edit_around(note(0), [&] { fs::rename(note(0), claimed); }), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(output_of(program() + " export root notes/processing", work.path()), note_text(0, 1));
  EXPECT_EQ(stored_note(0), "");
}

}  // namespace
}  // namespace storhfs::test
