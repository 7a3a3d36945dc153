#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// Each test starts just after a refused save of note 0, whose old bytes are also in the archive.
class AfterARefusal : public EachEngineTest {
 protected:
  void SetUp() override {
    EachEngineTest::SetUp();
    if (IsSkipped()) return;
    archive.put(nth_id(0), note_text(0));
    mount(GetParam().arguments).expect_warning("refused");
    ASSERT_EQ(save(note(0), "nonsense"), EBADMSG);
  }

  void expect_saved() const {
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), note_text(0));
  }

  void expect_left_alone() const {
    EXPECT_THAT(split_lines(errors()), testing::Each(HasSubstr("expected")));
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), note_text(0, 1));
    EXPECT_EQ(read_file(note(0)), note_text(0, 1));
  }

  [[nodiscard]] int move_in_from_archive() const {
    return rename_errno(mnt / "archive" / nth_id(0).file_name(), note(0));
  }

  [[nodiscard]] int move_in_from_scratch() const {
    write_file(mnt / notes() / "backup", note_text(0));
    return rename_errno(mnt / notes() / "backup", note(0));
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, AfterARefusal, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(AfterARefusal, ADeletedRecordCanBeCopiedBack) {
  delete_note(0);
  ASSERT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
  EXPECT_EQ(save(note(0), note_text(0)), 0);
  expect_saved();
}

TEST_P(AfterARefusal, ADeletedRecordCanBeMovedBackFromAScratchFile) {
  delete_note(0);
  EXPECT_EQ(move_in_from_scratch(), 0);
  expect_saved();
}

TEST_P(AfterARefusal, ADeletedRecordCanBeMovedBackFromAnotherCollection) {
  delete_note(0);
  EXPECT_EQ(move_in_from_archive(), 0);
  expect_saved();
  EXPECT_FALSE(fs::exists(archive.path_of(nth_id(0))));
}

TEST_P(AfterARefusal, AMoveFromAnotherCollectionReplacesAChangedRecord) {
  put_note(0, 1);
  EXPECT_EQ(move_in_from_archive(), 0);
  expect_saved();
}

TEST_P(AfterARefusal, WritingTheBackupOverAChangedRecordChangesNothing) {
  const std::string backup = read_file(note(0));
  ASSERT_EQ(save(note(0), "nonsense"), EBADMSG);
  put_note(0, 1);
  EXPECT_EQ(save(note(0), backup), 0);
  expect_left_alone();
}

TEST_P(AfterARefusal, RenamingTheBackupOntoAChangedRecordChangesNothing) {
  ASSERT_EQ(rename_errno(note(0), mnt / notes() / "backup"), 0);
  ASSERT_EQ(save(note(0), "nonsense"), EBADMSG);
  put_note(0, 1);
  EXPECT_EQ(rename_errno(mnt / notes() / "backup", note(0)), 0);
  expect_left_alone();
}

TEST_P(AfterARefusal, OldBytesFromAProcessThatNeverReadTheRecordReplaceIt) {
  put_note(0, 1);
  EXPECT_EQ(save(note(0), note_text(0)), 0);
  expect_saved();
}

TEST_P(AfterARefusal, TheBackupOfAnUnchangedRecordIsPutBackQuietly) {
  EXPECT_EQ(save(note(0), note_text(0)), 0);
  expect_saved();
  EXPECT_THAT(split_lines(errors()), testing::SizeIs(1));
}

class AfterARefusedDescription : public EditingTest {};

TEST_F(AfterARefusedDescription, TheOldOneIsSavedOverAChange) {
  const fs::path description = "pages/.collection.json";
  mount().expect_warning("refused");
  const Mount second(root, work / "second");
  const std::string old = read_file(mnt / description);
  ASSERT_EQ(save(mnt / description, "nonsense"), EBADMSG);
  ASSERT_EQ(save(second / description, R"({"engine":"doc","indexes":[]})"), 0);
  EXPECT_EQ(save(mnt / description, old), 0);
  EXPECT_EQ(read_file(second / description), old);
}

TEST_F(AfterARefusedDescription, TheOldOneRemakesADeletedCollection) {
  const fs::path description = "pages/.collection.json";
  mount().expect_warning("refused");
  const std::string old = read_file(mnt / description);
  ASSERT_EQ(save(mnt / description, "nonsense"), EBADMSG);
  output_of("rm -r data .storh", root / "pages");
  ASSERT_TRUE(eventually([&] { return list_names(mnt / "pages").empty(); }));
  EXPECT_EQ(save(mnt / description, old), 0);
  mount();
  EXPECT_EQ(read_file(mnt / description), old);
}

}  // namespace
}  // namespace storhfs::test
