#include <gmock/gmock.h>

#include "engine/bulk/bulk_writer.h"
#include "fusefs/commands/mounted_target.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/outside_writer.h"

namespace storhfs::test {
namespace {

TEST(BulkCommit, NothingBecomesPendingBetweenItsLastLookAndItsEnd) {
  const TempDir root;
  const OutsideWriter pages(root / "pages");
  const RecordId id = nth_id(0);
  pages.put(id);
  FilesystemOptions options;
  options.write.commit = CommitMode::kBatch;
  FakeKernel kernel(root.path(), {}, options);
  const auto saves = kernel.volume().writable().of("pages");
  const CallerWithPatience impatient(kernel.caller(), {});
  const auto remove = [&] { saves->removals.remove(impatient, id, {}, [](const Content&) {}); };
  const std::string edit = record_text(id, "[2]");
  const auto save = [&] { saves->pipeline.save(impatient, id, {edit}); };

  UserBudget budget(UserBudget::usual_limits());
  MountedTarget target(kernel.volume(), budget);
  BulkWriter batch(target, "pages");
  batch.add({id, Put{record_text(id, "[1]")}});
  kernel.os().stop_at(Point::kBatchConfirmed, [&] {
    EXPECT_THAT(save, testing::Throws<LockBusy>());
    EXPECT_THAT(remove, testing::Throws<LockBusy>());
  });
  require_success(batch.commit(kernel.caller()).at(0).outcome);

  remove();
  EXPECT_EQ(read_file(pages.path_of(id)), record_text(id, "[1]")) << "the removal is delayed as usual";
  saves->flusher.flush_all(kernel.caller());
  EXPECT_FALSE(fs::exists(pages.path_of(id)));
}

}  // namespace
}  // namespace storhfs::test
