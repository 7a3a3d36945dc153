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
  kernel.os().stop_at(Point::kMoveRead, [&] { pages.put(id, record_text(id, "[2]")); });
  EXPECT_EQ(errno_of([&] {
              kernel.filesystem().rename(Caller(0, 0, 0), from, id.file_name(), to, id.file_name(), 0);
            }),
            EBUSY);
  kernel.pass_time(std::chrono::seconds(5));
  EXPECT_EQ(read_file(pages.path_of(id)), record_text(id, "[2]"));
  EXPECT_EQ(read_file(archive.path_of(id)), record_text(id));
}

TEST(CoreMoving, AsideKeepsARecordThatTheApplicationWroteAfterTheCopy) {
  const TempDir root;
  const OutsideWriter pages(root / "pages");
  const RecordId id = nth_id(0);
  pages.put(id);
  FakeKernel kernel(root.path());
  const NodeId directory = kernel.resolve("pages");
  kernel.os().stop_at(Point::kRemovalRead, [&] {
    pages.put(id, record_text(id, "[2]"));
    kernel.handle_events();
  });
  kernel.filesystem().rename(Caller(0, 0, 0), directory, id.file_name(), directory, "backup", 0);
  kernel.settle();
  EXPECT_EQ(kernel.read_whole("pages/" + id.file_name()), record_text(id, "[2]"));
  kernel.pass_time(std::chrono::seconds(5));
  EXPECT_EQ(read_file(pages.path_of(id)), record_text(id, "[2]"));
  EXPECT_EQ(kernel.read_whole("pages/backup"), record_text(id));
}

TEST(CoreDirectories, NothingIsKeptOfThoseThatWereRemoved) {
  const TempDir root;
  FakeKernel kernel(root.path());
  const Caller caller(0, 0, 0);
  for (int number = 0; number < 100; ++number) {
    const std::string name = std::to_string(number);
    kernel.filesystem().forget(kernel.filesystem().make_directory(caller, NodeId::kRoot, name, S_IRWXU).node,
                               1);
    const NodeId inner =
        kernel.filesystem().make_directory(caller, kernel.resolve(name), "inner", S_IRWXU).node;
    kernel.filesystem().forget(inner, 1);
    kernel.filesystem().remove_directory(caller, kernel.resolve(name), "inner");
    kernel.filesystem().remove_directory(caller, NodeId::kRoot, name);
    kernel.shrink();
  }
  EXPECT_LT(kernel.volume().writable().at_and_below("").size(), 10);
}

TEST(CoreDirectories, ADelayedRemovalOutlastsItsDirectorysNode) {
  const TempDir root;
  const OutsideWriter pages(root / "pages");
  pages.put(nth_id(0));
  FakeKernel kernel(root.path());
  kernel.filesystem().remove_file(Caller(0, 0, 0), kernel.resolve("pages"), nth_id(0).file_name());
  kernel.shrink();
  for (int number = 0; number < 100; ++number)
    std::ignore = kernel.volume().writable().of(std::to_string(number));
  ASSERT_TRUE(fs::exists(pages.path_of(nth_id(0))));
  kernel.volume().writable().sync(Caller(), "");
  EXPECT_FALSE(fs::exists(pages.path_of(nth_id(0))));
}

}  // namespace
}  // namespace storhfs::test
