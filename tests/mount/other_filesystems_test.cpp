#include <fmt/format.h>
#include "tests/support/editing.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

/// `disk` is an image of the test's own.
class OnAnImage : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    REQUIRE_ROOT();
  }
  void TearDown() override {
    unmount();
    std::ignore = run("umount disk", work.path());
  }

  [[nodiscard]] bool make_disk(const std::string& mkfs) const {
    return run("mkdir disk; truncate -s 128M image; " + mkfs + " image && mount -o loop image disk",
               work.path())
               .status == 0;
  }

  fs::path disk = work / "disk";
};

TEST_F(OnAnImage, SavesFollowARootThatIsSwappedForAnotherSubvolume) {
  if (!make_disk("mkfs.btrfs -q")) GTEST_SKIP() << "btrfs cannot be mounted here";
  root = disk / "root";
  output_of("btrfs subvolume create root", disk);
  OutsideWriter(root / "pages").put(nth_id(0));
  mount();
  ASSERT_EQ(read_file(shown(nth_id(0))), record_text(nth_id(0)));
  output_of("btrfs subvolume snapshot root new", disk);
  OutsideWriter(disk / "new/pages").put(nth_id(1));
  output_of("mv root old; mv new root", disk);

  EXPECT_TRUE(eventually([&] { return fs::exists(shown(nth_id(1))); }));
  write_file(shown(nth_id(0)), record_text(nth_id(0), "[2]"));
  EXPECT_EQ(read_file(OutsideWriter(root / "pages").path_of(nth_id(0))), record_text(nth_id(0), "[2]"));
  EXPECT_EQ(read_file(OutsideWriter(disk / "old/pages").path_of(nth_id(0))), record_text(nth_id(0)));
}

TEST_F(OnAnImage, ASnapshotKeepsARecordThatIsOverwrittenInPlace) {
  if (!make_disk("mkfs.btrfs -q")) GTEST_SKIP() << "btrfs cannot be mounted here";
  root = disk / "root";
  const OutsideWriter cloned(root / "pages");
  cloned.put(nth_id(0), record_text(nth_id(0), "[1]"));
  mount();
  fs::create_directory(mnt / ".snapshots/s");
  output_of(
      fmt::format("printf %s {} >{}", word(record_text(nth_id(0), "[2]")), word(cloned.path_of(nth_id(0)))));
  EXPECT_EQ(read_file(mnt / ".snapshots/s/pages" / nth_id(0).file_name()), record_text(nth_id(0), "[1]"));
}

TEST_F(OnAnImage, PollingShowsAVersionThatHasTheVeryStatOfAnEarlierOne) {
  if (!make_disk("mkfs.ext4 -q -I 128")) GTEST_SKIP() << "an image cannot be mounted here";
  root = disk / "root";
  const OutsideWriter coarse(root / "pages");
  coarse.put(nth_id(0));
  mount("-o watch=poll,poll_interval=0.05");
  std::string latest;
  // The second replace takes the inode that the first has freed.
  for (std::uint64_t number = 1; latest.empty() && number < 50; ++number) {
    const RecordId id = nth_id(number);
    coarse.put(id, record_text(id, "[1]"));
    ASSERT_TRUE(eventually([&] { return read_file(shown(id)) == record_text(id, "[1]"); }));
    const FileStat first = stat_path(coarse.path_of(id));
    const Paused paused(mounted().daemon());
    coarse.put(id, record_text(id, "[2]"));
    coarse.put(id, record_text(id, "[3]"));
    if (stat_path(coarse.path_of(id)).same_version(first)) latest = id.file_name();
  }
  ASSERT_FALSE(latest.empty());
  EXPECT_TRUE(eventually([&] { return read_file(mnt / "pages" / latest).ends_with("[3]}\n"); }));
}

}  // namespace

}  // namespace storhfs::test
