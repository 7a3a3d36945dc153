#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class OvertakenBatch : public EachEngineTest {
 protected:
  /// Saves note 0 into a batch, which cannot be written until `later` has run.
  void save_before(const std::function<void()>& later) {
    mount("-o commit=batch").expect_warning(reason);
    UniqueFd lock = lock_notes();
    ASSERT_EQ(save(note(0), note_text(0, 1)), 0);
    ASSERT_EQ(save(note(1), note_text(1, 1)), 0);
    const Paused paused(mounted().daemon());
    lock.reset();
    later();
  }

  void expect_overtaken_by(const std::string& later, int sync_error = 0) {
    EXPECT_EQ(sync_errno(mnt), sync_error);
    EXPECT_EQ(stored_notes(), later + note_text(1, 1) + note_text(2));
    EXPECT_EQ(output_of("cat *.jsonc", mnt / notes()), stored_notes());
    EXPECT_THAT(errors(), HasSubstr(reason));
    EXPECT_EQ(rejected(), note_text(0, 1));
  }

  /// If a job is gone or has its old payload, a worker may have run it, which the saver must hear of.
  static int sync_error_in_a_queue() { return GetParam().engine == Engine::kQueue ? ESTALE : 0; }

  const std::string reason = "changed by someone else before the batch was written";
};
INSTANTIATE_TEST_SUITE_P(Engines, OvertakenBatch, testing::ValuesIn(each_engine()));

TEST_P(OvertakenBatch, ALaterPutStands) {
  save_before([&] { put_note(0, 2); });
  expect_overtaken_by(note_text(0, 2));
}

TEST_P(OvertakenBatch, ALaterDeleteStands) {
  save_before([&] { delete_note(0); });
  expect_overtaken_by("", sync_error_in_a_queue());
}

TEST_P(OvertakenBatch, ALaterImportOfTheStoredBytesStands) {
  write_file(work / "export", note_text(0));
  save_before([&] { output_of(program() + " import root " + word(notes()) + " export", work.path()); });
  expect_overtaken_by(note_text(0), sync_error_in_a_queue());
}

TEST_P(OvertakenBatch, ALaterSaveOfTheStoredBytesOnAnotherMountStands) {
  const Mount second(root, work / "second");
  save_before([&] { EXPECT_EQ(save(second / note_name(0), note_text(0)), 0); });
  expect_overtaken_by(note_text(0), sync_error_in_a_queue());
}

TEST_P(OvertakenBatch, ALaterSaveOnAnotherBatchingMountIsWrittenAtOnceAndStands) {
  const Mount second(root, work / "second", "-o commit=batch");
  save_before([&] {
    EXPECT_EQ(save(second / note_name(0), note_text(0, 2)), 0);
    EXPECT_EQ(stored_note(0), note_text(0, 2));
  });
  expect_overtaken_by(note_text(0, 2));
}

}  // namespace
}  // namespace storhfs::test
