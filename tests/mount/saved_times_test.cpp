#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

/// GIO takes a file's etag from fstat after it has saved, and holds it against stat before it saves again.
class SavedTime : public EachEngineTest {
 protected:
  void expect_one_mtime(OpenFile& file) const {
    EXPECT_EQ(file.stat().mtime, stat_path(note(0)).mtime);
    EXPECT_EQ(sync_errno(mnt), 0);
    const auto etag = file.stat().mtime;
    EXPECT_EQ(etag, stat_path(note(0)).mtime) << "after a sync";
    EXPECT_EQ(file.close(), 0);
    EXPECT_EQ(etag, stat_path(note(0)).mtime) << "after the close";
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, SavedTime, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(SavedTime, IsTheSameByDescriptorAndByNameAfterARename) {
  mount(GetParam().arguments);
  const fs::path temporary = mnt / notes() / ".goutputstream-X";
  for (std::uint64_t value = 1; value <= 10 && !HasFailure(); ++value) {
    OpenFile file(temporary, O_WRONLY | O_CREAT | O_EXCL);
    ASSERT_EQ(file.write(note_text(0, value)), 0);
    ASSERT_EQ(file.sync(), 0);
    fs::rename(temporary, note(0));
    expect_one_mtime(file);
  }
}

TEST_P(SavedTime, IsTheSameByDescriptorAndByNameAfterAWriteInPlace) {
  mount(GetParam().arguments);
  for (std::uint64_t value = 1; value <= 10 && !HasFailure(); ++value) {
    OpenFile file(note(0), O_WRONLY | O_TRUNC);
    ASSERT_EQ(file.write(note_text(0, value)), 0);
    ASSERT_EQ(file.sync(), 0);
    expect_one_mtime(file);
  }
}

}  // namespace
}  // namespace storhfs::test
