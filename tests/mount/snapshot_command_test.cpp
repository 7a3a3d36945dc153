#include <nlohmann/json.hpp>

#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SnapshotCommand : public WholeStoreTest {
 protected:
  [[nodiscard]] nlohmann::json listed() const {
    return nlohmann::json::parse(shell("storhfs snapshot mnt --list --json"));
  }
};

TEST_F(SnapshotCommand, KeepDropsOnlyTheOldestThatAreNamedByTheTime) {
  shell(
      "for name in 2019 20200101T000000Z 20210101T000000Z 20210101T000000Z-kept; do storhfs snapshot mnt "
      "$name; done");
  const std::string name = split_lines(shell("storhfs snapshot mnt --keep 2")).at(0);
  EXPECT_THAT(list_names(mnt / ".snapshots"),
              ElementsAre("2019", "20210101T000000Z", "20210101T000000Z-kept", name));
  const auto report = nlohmann::json::parse(shell("storhfs snapshot mnt --keep 1 --json"));
  EXPECT_EQ(report["dropped"], nlohmann::json({"20210101T000000Z", name}));
  EXPECT_GT(report["name"], name);

  EXPECT_THAT(attempt("storhfs snapshot mnt 2019 --keep 1").output,
              HasSubstr("there is a snapshot named 2019"));
  for (const std::string mistake : {"--keep 0", "--keep x", "a/b", ".a", "''", "a --list"})
    EXPECT_EQ(attempt("storhfs snapshot mnt " + mistake).status, 2) << mistake;
  EXPECT_EQ(attempt("storhfs snapshot root").status, 1);
  EXPECT_EQ(list_names(mnt / ".snapshots").size(), 3);
}

TEST_F(SnapshotCommand, TheListHasTimeRecordsAndSpaceHeld) {
  shell("storhfs snapshot mnt s");
  const auto before = listed().at(0);
  EXPECT_EQ(before["records"], kPages + 23);
  shell("rm mnt/pages/$R");
  EXPECT_GT(listed().at(0)["bytes_held"], before["bytes_held"]);
  EXPECT_THAT(shell("storhfs snapshot mnt --list"),
              testing::MatchesRegex("20.*Z +35 records +[0-9.]+ MB held  s\n"));
}

TEST_F(SnapshotCommand, MvRenamesOneAndKeepsItsTime) {
  shell("storhfs snapshot mnt old; storhfs snapshot mnt other; cp -a mnt/.snapshots/old copy");
  const auto time = listed().at(0)["time"];
  shell(
      "cd mnt/.snapshots; mv old new; diff -r new $WORK/copy; rm ../pages/$R; mkdir old; test ! -e "
      "old/pages/$R");
  EXPECT_EQ(listed().at(0)["name"], "new");
  EXPECT_EQ(listed().at(0)["time"], time);
  mounted().expect_warning("rename: ");
  for (const std::string target : {"other", ".dotted", "../out"})
    EXPECT_NE(attempt("cd mnt/.snapshots; mv -T new " + target).status, 0) << target;
  EXPECT_THAT(list_names(mnt / ".snapshots"), ElementsAre("new", "old", "other"));
  shell("diff -r mnt/.snapshots/new copy");
}

TEST_F(SnapshotCommand, ExecRunsInAFreshSnapshotAtOnePath) {
  const std::string first = shell("storhfs-backup --exec 'rm $WORK/mnt/pages/$R; cat pages/.count; pwd' mnt");
  EXPECT_EQ(first, "12\n" + (mnt / ".snapshots/storhfs-backup-exec\n").string());
  EXPECT_EQ(attempt("storhfs-backup --exec 'exit 7' mnt").status, 7);
  EXPECT_THAT(list_names(mnt / ".snapshots"), testing::IsEmpty());

  EXPECT_NE(attempt("storhfs-backup --exec 'kill -9 $PPID' mnt").status, 0);
  EXPECT_EQ(shell("rm mnt/pages/$OTHER; storhfs-backup --exec 'cat pages/.count' mnt 2>/dev/null"), "10\n");
  EXPECT_EQ(attempt("storhfs-backup --exec 'touch $WORK/ran' root").status, 1);
  EXPECT_FALSE(fs::exists(work / "ran"));
}

TEST_F(SnapshotCommand, ASecondExecWaitsForTheFirst) {
  EXPECT_EQ(shell(R"(mkfifo began go
    storhfs-backup --exec 'echo >$WORK/began; read <$WORK/go; cat pages/.count' mnt &
    read <began; rm mnt/pages/$R
    storhfs-backup --exec 'cat pages/.count' mnt 2> >(grep -m 1 waiting >go))"),
            "12\n11\n");
}

}  // namespace

}  // namespace storhfs::test
