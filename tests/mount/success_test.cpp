#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <future>
#include <set>
#include <thread>

#include "engine/os/os.h"
#include "tests/support/editing.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class PromiseSuccessMeansThatItHappened : public EditingTest {
 protected:
  /// What storh's cache goes by.
  [[nodiscard]] std::int64_t second_on_disk() const {
    return std::stoll(output_of("stat -c %Y " + word(pages.path_of(nth_id(0)))));
  }
};

TEST_F(PromiseSuccessMeansThatItHappened, EachSaveGetsASecondOfItsOwnAndNoneIsAhead) {
  mount();
  std::set<std::int64_t> seconds = {second_on_disk()};
  for (std::size_t version = 1; version <= 30; ++version) {
    const WallTime before = Os().wall_time() - std::chrono::milliseconds(50);
    ASSERT_EQ(save(shown(nth_id(0)), page_text(0, 1 + (version % 2))), 0);
    EXPECT_TRUE(seconds.insert(second_on_disk()).second);
    EXPECT_THAT(stat_path(shown(nth_id(0))).mtime,
                testing::AllOf(testing::Ge(before), testing::Le(Os().wall_time())));
  }
  EXPECT_LE(*seconds.rbegin(), to_timespec(Os().wall_time()).tv_sec);
}

TEST_F(PromiseSuccessMeansThatItHappened, AnMtimeThatTheWriterSetsHidesNoSave) {
  mount();
  for (const char* way : {"mv $WORK/new $R", "cp $WORK/new $R; touch -r $WORK/new $R",
                          "cp -p $WORK/new $R; mkdir ../.snapshots/s; chmod 640 $R"}) {
    const std::string old = stored(0);
    write_file(work / "new", old == page_text(0, 1) ? page_text(0, 2) : page_text(0, 1));
    output_of("touch -d @1500000000 new " + word(pages.path_of(nth_id(0))), work.path());
    mount();
    do_in_pages(way);
    EXPECT_NE(stored(0), old);
    EXPECT_NE(second_on_disk(), 1'500'000'000) << way;
    EXPECT_EQ(do_in_pages("stat -c %Y $R"), "1500000000\n") << way;
  }
}

TEST_F(PromiseSuccessMeansThatItHappened, AnUnlinkIsCarriedOutOnceItsProcessHasExited) {
  mount("-o unlink_delay=600");
  fs::remove(shown(nth_id(1)));
  do_in_pages("mv " + nth_id(2).file_name() + " aside; rm $R");
  EXPECT_TRUE(eventually([&] { return !is_stored(0); }));
  EXPECT_TRUE(is_stored(1));
  EXPECT_TRUE(is_stored(2));
}

TEST_F(PromiseSuccessMeansThatItHappened, TheSyncFlagsMakeAChangeDurableWhenItsCallReturns) {
  for (const std::string option : {"dirsync", "sync"}) {
    const std::uint64_t number = option == "sync" ? 0 : 1;
    mount("-o commit=batch,unlink_delay=600," + option);
    fs::remove(shown(nth_id(number)));
    EXPECT_FALSE(is_stored(number));
    ASSERT_EQ(save(shown(nth_id(number + 5)), page_text(number + 5)), 0);
    EXPECT_TRUE(is_stored(number + 5));
  }
  mount("-o commit=batch");
  const OpenFile file(shown(nth_id(2)), O_WRONLY | O_TRUNC | O_SYNC);
  const std::string text = page_text(2, 1);
  ASSERT_EQ(file.write(text.substr(0, 20)), 0);
  ASSERT_EQ(file.write(text.substr(20)), 0);
  EXPECT_EQ(stored(2), text);
}

TEST_F(PromiseSuccessMeansThatItHappened, ARefusedSaveTakesBackARemovalThatDidNotWait) {
  fs::permissions(pages.path_of(nth_id(0)), fs::perms::owner_read | fs::perms::owner_write);
  mount("-o dirsync").expect_warning("refused");
  fs::remove(shown(nth_id(0)));
  EXPECT_EQ(save(shown(nth_id(0)), bad), EBADMSG);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored(0), page_text(0));
  fs::remove(shown(nth_id(0)));
  EXPECT_EQ(save(shown(nth_id(0)), good), 0);
  EXPECT_EQ(stat_path(pages.path_of(nth_id(0))).permissions(), 0600);
}

TEST_F(PromiseSuccessMeansThatItHappened, WhatMayNotReplaceARecordLeavesOneThatTheApplicationMakesMeanwhile) {
  const OutsideWriter plain(root / "plain");
  plain.put(nth_id(0));
  mount().expect_warning("refused");
  const fs::path name = mnt / "plain" / nth_id(9).file_name();
  write_file(mnt / "plain/new", page_text(9, 1));
  OpenFile exclusive(mnt / "plain" / nth_id(8).file_name(), O_WRONLY | O_CREAT | O_EXCL);
  std::future<int> renamed;
  {
    const UniqueFd lock = hold_lock("plain/.storh/write.lock");
    renamed = std::async(std::launch::async, [&] {
      return ::renameat2(AT_FDCWD, (mnt / "plain/new").c_str(), AT_FDCWD, name.c_str(), RENAME_NOREPLACE) == 0
                 ? 0
                 : errno;
    });
    // Without a pause, since the rename soon goes back to the kernel, which looks the name up again.
    while (mounted().counter("/requests/rename2") + flock_waits(mounted().daemon()) == 0)
      std::this_thread::yield();
    plain.put(nth_id(9), page_text(9));
    plain.put(nth_id(8), page_text(8));
  }
  EXPECT_EQ(renamed.get(), EEXIST);
  EXPECT_EQ(exclusive.write(page_text(8, 1)), EEXIST);
  EXPECT_EQ(exclusive.close(), EEXIST);
  EXPECT_EQ(read_file(plain.path_of(nth_id(8))) + read_file(plain.path_of(nth_id(9))),
            page_text(8) + page_text(9));
}

TEST_F(PromiseSuccessMeansThatItHappened, OnAFullDiskARecordGoesOrRmFails) {
  REQUIRE_ROOT();
  // The mount namespace takes the tmpfs and the mount along when the script ends.
  write_file(work / "script", fmt::format(R"(mkdir small; mount -t tmpfs -o size=2M none small || exit 77
    cp -a root small/; mkdir on-small; {0} small/root on-small; trap '{0} unmount on-small' EXIT
    sed -i s/page-1/first/ on-small/pages/$OTHER; cat /dev/zero > small/filler
    rm on-small/pages/$R; removed=$?; compgen -G "small/root/pages/data/*/$R"; kept=$?
    ((removed == 0 ? kept != 0 : kept == 0)))",
                                          program()));
  const Finished finished = run(prelude() + "unshare -m bash script", work.path());
  if (finished.status == 77 || finished.output.starts_with("unshare")) GTEST_SKIP() << "cannot mount a tmpfs";
  EXPECT_EQ(finished.status, 0) << finished.output;
}

TEST_F(PromiseSuccessMeansThatItHappened, ANameWithAnotherKindOfUuidIsRefused) {
  mount();
  const std::string name = "9b2f4c1e-8a57-4d3b-b6f0-2c7e5a91d804.jsonc";
  expect_refused("cp $GOOD " + name, EBADMSG, "ids are UUIDv7");
  expect_refused("cp $GOOD tmp; mv tmp " + name, EBADMSG, "ids are UUIDv7");
  mounted().expect_warning("refused");
  EXPECT_FALSE(fs::exists(mnt / "pages" / name));
  EXPECT_EQ(read_file(mnt / "pages/tmp"), good);
  EXPECT_THAT(errors(), HasSubstr(name + ": storh's ids are UUIDv7"));
}

}  // namespace
}  // namespace storhfs::test
