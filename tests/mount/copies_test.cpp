#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <csignal>

#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Copies : public WholeStoreTest {
 protected:
  /// Replaces page 0 with as many bytes, under the same mtime.
  const std::string sly_rewrite =
      "sed 's/live/life/' mnt/pages/$R >sly; touch -r mnt/pages/$R sly; cp "
      "-p sly mnt/pages/$R\n";

  void remount() {
    unmount();
    mount();
  }
};

TEST_F(Copies, ASnapshotMovesNoCtimeAndARewriteDoes) {
  const std::string list = "find pages crm -type f -printf '%p %i %s %T@ %C@\\n' >$WORK/";
  shell("cd mnt; " + list + "live; mkdir .snapshots/s; cd .snapshots/s; " + list + "first; cd ..; rmdir s");
  remount();
  shell("cd mnt; " + list + "again; mkdir .snapshots/s; cd .snapshots/s; " + list + "second");
  EXPECT_EQ(read_file(work / "again"), read_file(work / "live"));
  EXPECT_EQ(read_file(work / "second"), read_file(work / "first"));

  const FileStat before = stat_path(shown(nth_id(0)));
  shell(sly_rewrite);
  const FileStat after = stat_path(shown(nth_id(0)));
  EXPECT_TRUE(after.same_bytes(before));
  EXPECT_GT(after.ctime, before.ctime);
}

TEST_F(Copies, ResticAndBorgReadOnlyWhatHasChanged) {
  const std::string night = R"(
    storhfs-backup --exec 'restic -r $WORK/restic backup .' mnt
    storhfs-backup --exec 'borg create --list --filter AM $WORK/borg::{now:%s.%f} .' mnt)";
  // borg never trusts the newest file.
  shell("restic -q -r restic init; borg init -e none borg;  echo {} | storhfs put root crm/last" + night);
  remount();
  const std::string output = shell(sly_rewrite + night);
  EXPECT_THAT(output, testing::ContainsRegex("Files: +0 new, +2 changed")) << "and the manifest";
  EXPECT_THAT(output, HasSubstr("M pages/" + nth_id(0).file_name()));
  EXPECT_THAT(output, testing::Not(HasSubstr("pages/" + nth_id(1).file_name())));
  EXPECT_THAT(shell("restic -r restic dump latest /pages/$R"), HasSubstr("life"));
}

TEST_F(Copies, AnExportHasItsTrueSize) {
  const std::string expected = shell("storhfs export root pages");
  const fs::path file = mnt / "pages/.export.jsonl";
  EXPECT_EQ(fs::file_size(file), expected.size());
  const UniqueFd from(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const UniqueFd to(::open((work / "sent").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  EXPECT_EQ(::sendfile(to.get(), from.get(), nullptr, std::size_t{1} << 30U), expected.size());
  EXPECT_EQ(read_file(work / "sent"), expected);
  EXPECT_EQ(shell("rsync mnt/pages/.export.jsonl synced; cat synced"), expected);
}

TEST_F(Copies, ADirectoryWithoutCollectionsCanBeRenamed) {
  shell(
      "mkdir -p 'mnt/new folder/inner' mnt/free; chmod 750 'mnt/new folder'; echo note >'mnt/new "
      "folder/inner/README'");
  const UniqueFd inside(::open((mnt / "new folder/inner").c_str(), O_RDONLY | O_CLOEXEC));
  fs::rename(mnt / "new folder", mnt / "crm/named");
  EXPECT_EQ(::faccessat(inside.get(), "README", R_OK, 0), 0);
  fs::rename(mnt / "crm/named", mnt / "free");
  EXPECT_EQ(stat_path(root / "free").permissions(), 0750);
  EXPECT_EQ(read_file(mnt / "free/inner/README"), "note\n");
  ASSERT_EQ(save(mnt / "free/inner" / nth_id(1).file_name(), record_text(nth_id(1))), 0);
  EXPECT_TRUE(fs::exists(OutsideWriter(root / "free/inner").path_of(nth_id(1))));
  EXPECT_EQ(list_names(mnt / "crm"), Names{"people"});
  EXPECT_FALSE(fs::exists(root / "new folder"));

  fs::rename(mnt / "plain", mnt / ".aside");
  EXPECT_FALSE(fs::exists(root / "plain"));
  fs::rename(mnt / ".aside", mnt / "back");
  EXPECT_TRUE(fs::is_directory(root / "back"));
  EXPECT_THAT(list_names(mnt / "back"), testing::IsEmpty());

  mounted().expect_warning("rename: ");
  for (const char* kept : {"free", "empty", "jobs/done"}) {
    EXPECT_NE(::rename((mnt / kept).c_str(), (mnt / "other").c_str()), 0);
    EXPECT_EQ(errno, EPERM) << kept;
  }
  EXPECT_NE(::rename((mnt / "back").c_str(), (mnt / "empty").c_str()), 0);
  EXPECT_EQ(errno, ENOTEMPTY);
}

TEST_F(Copies, AFileWithAnExtendedAttributeIsStoredWithoutIt) {
  if (::setxattr((work / "good").c_str(), "user.origin", "x", 1, 0) != 0)
    GTEST_SKIP() << "no extended attributes here";
  for (const std::string tool : {"rsync -aX", "cp --preserve=xattr", "cp -a", "rsync -a"}) {
    ASSERT_EQ(save(shown(nth_id(0)), page_text(0) + "\n"), 0);
    const int status = attempt(tool + " $GOOD mnt/pages/$R").status;
    EXPECT_EQ(status == 0, tool.ends_with("-a")) << tool;
    EXPECT_EQ(stored(0), good) << tool;
  }
}

}  // namespace

}  // namespace storhfs::test
