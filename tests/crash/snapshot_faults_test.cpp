#include <gmock/gmock.h>
#include "engine/snapshot/snapshots.h"
#include "tests/support/crash_os.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

class SnapshotFault : public testing::Test {
 protected:
  void SetUp() override {
    OutsideWriter(root / "pages").fill(1);
    OutsideLog events(root / "events");
    events.put(nth_id(0));
    events.roll();
    events.put(nth_id(1));
    queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":[1])");
    whole = file_tree(root.path());
  }

  static void take(Os& os, const fs::path& path) {
    const Directory directory = Directory::open_root(os, path);
    Workspace workspace(directory);
    workspace.snapshots().take(Caller(), "s", Sharing::kClones);
  }

  /// The files of the snapshot in an image; none if it is not there.
  static DiskImage snapshot_in(const DiskImage& image) {
    const std::string top = "./.storhfs/snapshots/s/";
    DiskImage files;
    for (const auto& [path, bytes] : image) {
      if (path.starts_with(top) && !path.ends_with('/') && !path.ends_with("-times") &&
          !path.ends_with("-frozen"))
        files[path.substr(top.size())] = bytes;
    }
    EXPECT_EQ(image.contains(top), !files.empty());
    return files;
  }

  TempDir root;
  DiskImage whole;
};

TEST_F(SnapshotFault, ACrashAtAnyCallLeavesAllOrNothing) {
  Dice dice(9);
  CrashOs os(root.path());
  os.before_call = [&](OsCall what, int /*fd*/) {
    if (what == OsCall::kOpen || what == OsCall::kStat || what == OsCall::kList || what == OsCall::kRead)
      return 0;
    for (const DiskImage& image : os.crash_images(dice))
      EXPECT_THAT(snapshot_in(image), testing::AnyOf(testing::IsEmpty(), whole));
    return 0;
  };
  take(os, root.path());
  for (const DiskImage& image : os.crash_images(dice)) EXPECT_EQ(snapshot_in(image), whole);
  const Directory directory = Directory::open_root(os, root.path());
  Workspace workspace(directory);
  workspace.snapshots().drop(Caller(), "s");
  for (const DiskImage& image : os.crash_images(dice)) EXPECT_THAT(snapshot_in(image), testing::IsEmpty());
}

TEST_F(SnapshotFault, AFullDiskLeavesNothing) {
  for (int failing = 0;; ++failing) {
    TestOs os;
    int calls = 0;
    os.before_call = [&](OsCall what, int /*fd*/) {
      const bool needs_space =
          what == OsCall::kMakeEntry || what == OsCall::kWrite || what == OsCall::kSyncFilesystem;
      return needs_space && calls++ >= failing ? ENOSPC : 0;
    };
    const int error = errno_of([&] { take(os, root.path()); });
    if (calls <= failing) break;
    ASSERT_EQ(error, ENOSPC) << failing;
    if (fs::exists(root / ".storhfs/snapshots")) {
      ASSERT_THAT(list_names(root / ".storhfs/snapshots"), testing::Each(".lock")) << failing;
    }
  }
  EXPECT_TRUE(fs::exists(root / ".storhfs/snapshots/s/jobs/queue.log"));
}

TEST_F(SnapshotFault, WhatCannotBeLinkedIsCopiedAndLeftoversAreSwept) {
  write_file(root / ".storhfs/snapshots/.storhfs-0.new/half", "");
  TestOs os;
  os.before_call = [&](OsCall what, int fd) {
    // A link is made from the directory of its source.
    return what == OsCall::kMakeEntry &&
                   fs::read_symlink("/proc/self/fd/" + std::to_string(fd)).parent_path() ==
                       root / "pages/data"
               ? EPERM
               : 0;
  };
  take(os, root.path());
  const fs::path original = OutsideWriter(root / "pages").path_of(nth_id(0));
  const fs::path copy = root / ".storhfs/snapshots/s" / original.lexically_relative(root.path());
  EXPECT_EQ(read_file(copy), read_file(original));
  EXPECT_EQ(stat_path(copy).mtime, stat_path(original).mtime);
  EXPECT_EQ(stat_path(copy).links, 1);
  EXPECT_THAT(list_names(root / ".storhfs/snapshots"), testing::UnorderedElementsAre(".lock", "s"));
}

}  // namespace

}  // namespace storhfs::test
