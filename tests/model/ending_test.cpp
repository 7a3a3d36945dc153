#include "tests/support/failures.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/outside_writer.h"

#include <gmock/gmock.h>

namespace storhfs::test {
namespace {

TEST(Ending, BatchedSavesAreWrittenEvenIfServingFails) {
  const TempDir root;
  const OutsideWriter pages(root / "pages");
  pages.fill(1);
  FakeKernel kernel(root.path(), {}, {.write = {.commit = CommitMode::kBatch}});
  const std::string text = record_text(nth_id(0), R"({"b":2})");
  const auto serve = [&] {
    const auto file = kernel.open(fs::path("pages") / nth_id(0).file_name(), O_WRONLY | O_TRUNC);
    kernel.filesystem().write(kernel.caller(), file.handle, 0, text);
    kernel.filesystem().flush(kernel.caller(), file.node, file.handle, LockOwner{});
    kernel.close(file);
    EXPECT_NE(read_file(pages.path_of(nth_id(0))), text);
    throw Error(EIO, "cannot read /dev/fuse");
  };
  EXPECT_THAT([&] { kernel.mounted().run(serve); }, fails_with(EIO, "cannot read /dev/fuse"));
  EXPECT_EQ(read_file(pages.path_of(nth_id(0))), text);
}

}  // namespace
}  // namespace storhfs::test
