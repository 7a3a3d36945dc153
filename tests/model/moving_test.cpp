#include <gtest/gtest.h>
#include "tests/support/fake_kernel.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

TEST(CoreMoving, KeepsARecordThatTheApplicationWroteMeanwhile) {
  const TempDir root;
  const OutsideWriter pages(root / "pages");
  const OutsideWriter archive(root / "archive");
  const RecordId id = nth_id(0);
  pages.put(id);
  FakeKernel kernel(root.path());
  const NodeId from = kernel.resolve("pages");
  const NodeId to = kernel.resolve("archive");
  kernel.os().before_call = [&](OsCall what, int /*fd*/) {
    if (what == OsCall::kLock) pages.put(id, record_text(id, "[2]"));
    return 0;
  };
  EXPECT_EQ(errno_of([&] {
              kernel.filesystem().rename(Caller(0, 0, 0), from, id.file_name(), to, id.file_name(), 0);
            }),
            EBUSY);
  kernel.os().before_call = nullptr;
  kernel.pass_time(std::chrono::seconds(5));
  EXPECT_EQ(read_file(pages.path_of(id)), record_text(id, "[2]"));
  EXPECT_EQ(read_file(archive.path_of(id)), record_text(id));
}

}  // namespace

}  // namespace storhfs::test
