#include <future>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

fs::path link_to(const OpenFile& file) { return "/proc/self/fd/" + std::to_string(file.fd()); }

/// Samba opens a name with O_PATH, and then the descriptor's link in /proc.
class Reopening : public EachEngineTest {
 protected:
  /// Has `edit` change note 0 through a descriptor that was reopened with `flags`, beside a reader.
  void expect_saved(int flags, const std::function<void(const OpenFile&)>& edit) {
    mount(GetParam().arguments);
    const OpenFile reader(note(0), O_RDONLY);
    const OpenFile handle(note(0), O_PATH);
    OpenFile writer(link_to(handle), flags);
    edit(writer);
    EXPECT_EQ(reader.read(), note_text(0));
    EXPECT_EQ(read_file(note(0)), note_text(0));
    EXPECT_EQ(writer.close(), 0);
    EXPECT_EQ(reader.read(), note_text(0));
    EXPECT_EQ(reader.stat().size, note_text(0).size());
    EXPECT_EQ(read_file(note(0)), longer);
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), longer);
  }

  const std::string longer = note_text(0, 1'000'000);
};
INSTANTIATE_TEST_SUITE_P(Engines, Reopening, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(Reopening, WithTruncationSaves) {
  expect_saved(O_WRONLY | O_TRUNC, [&](const OpenFile& file) { EXPECT_EQ(file.write(longer), 0); });
}

TEST_P(Reopening, ToReadAndThenTruncateSaves) {
  expect_saved(O_RDWR, [&](const OpenFile& file) {
    EXPECT_EQ(file.read(), note_text(0));
    EXPECT_EQ(file.rewrite(longer), 0);
    EXPECT_EQ(file.read(), longer);
  });
}

TEST_P(Reopening, ToAppendSaves) {
  expect_saved(O_WRONLY | O_APPEND, [&](const OpenFile& file) {
    const std::size_t kept = note_text(0).rfind(':') + 1;
    EXPECT_EQ(file.truncate(kept), 0);
    EXPECT_EQ(file.write(longer.substr(kept)), 0);
  });
}

TEST_P(Reopening, InAViewSaves) {
  mount(GetParam().arguments);
  const OpenFile handle(mnt / notes() / ".by/n/0" / nth_id(0).file_name(), O_PATH);
  EXPECT_EQ(save(link_to(handle), longer), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), longer);
}

TEST_P(Reopening, AChmodByDescriptorIsNeverStaleWhileAChangeIsPending) {
  mount(GetParam().arguments + " -o unlink_delay=20");
  const OpenFile reader(note(0), O_RDONLY);
  const auto chmod_errno = [&] { return ::fchmod(reader.fd(), 0644) == 0 ? 0 : errno; };
  output_of("sed -i ' s/$/ /' " + word(note(0)));
  for (int attempt = 0; attempt < 3; ++attempt) EXPECT_EQ(chmod_errno(), 0);
  fs::rename(note(0), mnt / notes() / "aside");
  for (int attempt = 0; attempt < 3; ++attempt) EXPECT_EQ(chmod_errno(), ENOENT);
}

class TruncatingThroughALink : public EditingTest {};

TEST_F(TruncatingThroughALink, WaitsForTheLock) {
  mount();
  const std::string shorter = page_text(0).substr(0, page_text(0).size() - 1);
  const OpenFile handle(shown(nth_id(0)), O_PATH);
  std::future<int> truncated;
  UniqueFd lock = hold_lock();
  truncated = std::async(std::launch::async,
                         [&] { return errno_of([&] { fs::resize_file(link_to(handle), shorter.size()); }); });
  EXPECT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
  lock.reset();
  EXPECT_EQ(truncated.get(), 0);
  EXPECT_EQ(stored(0), shorter);
  EXPECT_EQ(read_file(shown(nth_id(0))), shorter);
}

}  // namespace
}  // namespace storhfs::test
