#include <fmt/format.h>

#include "tests/support/dice.h"
#include "tests/support/storh.h"
#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

class IncrementalBackup : public WholeStoreTest {
 protected:
  enum class Pass : std::uint8_t { kFull, kChanges };

  void SetUp() override {
    WholeStoreTest::SetUp();
    if (IsSkipped()) return;
    // It notes its arguments, and can die when it has copied all or a part.
    write_file(work / "bin/rsync", R"(#!/bin/bash
      [[ $1 != -a ]] || echo "$*" >$WORK/arguments
      [[ $1 != -a || ! -v DIE_AFTER ]] && exec /usr/bin/rsync "$@"
      /usr/bin/rsync "$DIE_AFTER" "$@"; kill -9 $PPID)");
    fs::permissions(work / "bin/rsync", fs::perms::owner_all);
  }

  Pass back_up(const std::string& options = "--delete") const {
    shell(command + options);
    return read_file(work / "arguments").find("--files-from") != std::string::npos ? Pass::kChanges
                                                                                   : Pass::kFull;
  }

  void expect_like_a_full_backup() const {
    const Finished compared =
        attempt(R"(rm -rf full; storhfs-backup mnt full --quiet; diff -r -x .storhfs-backup.json full dest
      list() { find $1 ! -name .storhfs-backup.json -printf '%P %M %u %T@\n' | sort; }; diff <(list full) <(list dest))");
    EXPECT_EQ(compared.status, 0) << compared.output;
  }

  void change_something(Dice& dice, std::uint64_t step) {
    const RecordId id = nth_id(100 + dice.below(12));
    const std::string text = record_text(id, fmt::format(R"({{"n":{}}})", 1000 + step));
    const std::vector<std::string> directories = {"crm/people", "events", "jobs/pending", "plain",
                                                  "new/inner"};
    const std::string file = "mnt/" + dice.pick(directories) + "/" + id.file_name();
    const std::vector<std::string> scripts = {
        "mkdir -p mnt/new/inner; printf %s " + word(text) + " >" + file,
        "mkdir -p mnt/new/inner; printf %s " + word(text) + " >text; touch -d @1000 text; cp -p text " + file,
        "rm -f " + file,
        fmt::format("chmod 6{}0 mnt/pages/$R", dice.below(8)),
        "set -- mnt/jobs/pending/*; [[ ! -e $1 ]] || mv $1 mnt/jobs/processing/",
        "rm -rf mnt/new",
        R"(rm -rf mnt/plain; mkdir mnt/plain; echo '{"engine":"log"}' >mnt/plain/.collection.json)",
        R"(sed -i 's/"kind"/"kinD"/; t; s/"kinD"/"kind"/' mnt/pages/.collection.json)"};
    shell(scripts[dice.one_in(2) ? dice.below(3) : dice.below(scripts.size())]);
  }

  /// While nothing is mounted, so that no daemon sees it.
  void change_behind_its_back(Dice& dice, std::uint64_t step) {
    unmount();
    const RecordId id = nth_id(100 + dice.below(12));
    OutsideWriter(root / "crm/people").put(id, record_text(id, fmt::format(R"({{"n":{}}})", step)));
    shell(fmt::format(R"(echo '{{"n":{}}}' | storhfs put root events)", step));
    if (!environment("STORH_SRC").empty())
      run_storh(root, R"((new Storh\SegmentedLogStore($root, "events"))->compact();)");
    mount("-o unlink_delay=0");
  }

  void upset_the_backup(Dice& dice) const {
    const std::vector<std::string> scripts = {"DIE_AFTER=--quiet " + command + "--delete",
                                              "DIE_AFTER=--exclude=events " + command + "--delete",
                                              "rm -rf dest",
                                              "rm -rf dest; cp -a earlier dest",
                                              "rm dest/pages/$OTHER",
                                              "touch dest/events/stray"};
    std::ignore = attempt(dice.pick(scripts));
  }

  const std::string command = "PATH=$WORK/bin:$PATH storhfs-backup --incremental night mnt dest --quiet ";
};

TEST_F(IncrementalBackup, VisitsOnlyWhatHasChanged) {
  EXPECT_EQ(back_up(), Pass::kFull);
  const std::string stamps =
      "stat -c '%i %z' dest/{crm/people,events,jobs/*}/*.jsonc dest/events/.collection.json";
  const std::string before = shell(stamps);
  shell("cp $GOOD mnt/pages/$R; rm mnt/pages/$OTHER");
  const std::uint64_t requests = mounted().counter("/requests/readdirplus");
  EXPECT_EQ(back_up(), Pass::kChanges);
  EXPECT_LE(mounted().counter("/requests/readdirplus") - requests, 2) << "only .snapshots is listed";
  EXPECT_EQ(shell(stamps), before);
  expect_like_a_full_backup();
  EXPECT_EQ(list_names(mnt / ".snapshots").size(), 1);
}

TEST_F(IncrementalBackup, DeletesOnlyWhenToldTo) {
  back_up("");
  shell("rm mnt/pages/$R");
  EXPECT_EQ(back_up(""), Pass::kChanges);
  EXPECT_TRUE(fs::exists(work / "dest/pages" / nth_id(0).file_name()));
  EXPECT_EQ(back_up("--delete"), Pass::kFull);
  expect_like_a_full_backup();
}

TEST_F(IncrementalBackup, KeepsToFiltersAndFollowsThePrettyOption) {
  back_up("--exclude=done");
  shell("mv mnt/jobs/pending/* mnt/jobs/done/");
  back_up("--exclude=done");
  EXPECT_FALSE(fs::exists(work / "dest/jobs/done"));
  back_up();
  unmount();
  mount("-o pretty");
  back_up();
  expect_like_a_full_backup();
}

TEST_F(IncrementalBackup, TheWeeklyPassFindsWhatWasChangedInPlaceInTheBackup) {
  back_up();
  shell("F=dest/pages/$R; touch -r $F time; sed 's/live/life/' $F >text; cat text >$F; touch -r time $F");
  EXPECT_EQ(back_up(), Pass::kChanges);
  shell(R"(cd mnt/.snapshots; set -- *; mv $1 ${1%@*}@$(date -ud '7 days ago' +%Y%m%dT%H%M%SZ)-${1##*-})");
  EXPECT_EQ(back_up(), Pass::kFull);
  shell("cmp {mnt,dest}/pages/$R");
  EXPECT_EQ(back_up(), Pass::kChanges);
}

TEST_F(IncrementalBackup, DamageFailsItAndDeletesNothing) {
  mounted().expect_warning("events");
  back_up();
  shell(R"(rm mnt/pages/$R; sed -i '2s/"n"/"m"/' root/events/segments/seg-000001.ndjson)");
  EXPECT_EQ(attempt(command + "--delete").status, 23);
  EXPECT_EQ(list_names(work / "dest/events").size(), 7);
  shell(R"(sed -i '2s/"m"/"n"/' root/events/segments/seg-000001.ndjson)");
  EXPECT_EQ(back_up(), Pass::kFull);
}

TEST_F(IncrementalBackup, StaysIncrementalInQuickSuccession) {
  EXPECT_EQ(back_up(), Pass::kFull);
  for (std::uint64_t number = 0; number < 4; ++number) {
    fs::remove(shown(nth_id(number)));
    EXPECT_EQ(back_up(), Pass::kChanges) << number;
  }
}

TEST_F(IncrementalBackup, FindsEveryChangeInBucketsThatHadSettled) {
  const auto settle = [&] {
    ASSERT_TRUE(eventually([&] {
      std::ignore = back_up();
      return shell("cat root/.storhfs/snapshots/*/pages/.storh/.storhfs-settled | wc -c || true") ==
             shell("echo $((8 * $(ls root/pages/data | wc -l)))");
    }));
  };
  for (const std::string change :
       {"touch -r $B time; rm mnt/pages/$R; sync mnt; touch -r time $B", "cp $GOOD mnt/pages/$R",
        "echo >>$B/$R", "rm mnt/pages/$R; sync mnt; rmdir $B", "cp $GOOD mnt/pages/$R"}) {
    settle();
    shell("B=root/pages/data/${R:24:2}; " + change);
    EXPECT_EQ(back_up(), Pass::kChanges) << change;
    expect_like_a_full_backup();
  }
  settle();
  shell("rm root/.storhfs/snapshots/*/pages/data/${R:24:2}/$R");
  EXPECT_EQ(back_up(), Pass::kFull);
  expect_like_a_full_backup();
}

TEST_F(IncrementalBackup, ARootThatIsACollectionIsNotListed) {
  const Mount single(root / "pages", work / "single", "-o unlink_delay=0");
  const std::string night = "storhfs-backup --incremental night single dest --quiet --delete";
  shell(night + "; rm single/$R");
  const std::uint64_t requests = single.counter("/requests/readdirplus");
  shell(night);
  EXPECT_LE(single.counter("/requests/readdirplus") - requests, 2);
  shell("diff -r -x .storhfs-backup.json single dest");
}

TEST_F(IncrementalBackup, AfterAnySequenceDestEqualsAFullBackup) {
  Dice dice(14);
  back_up();
  shell("cp -a dest earlier");
  std::size_t short_passes = 0;
  for (std::uint64_t step = 0; step < rounds(24) && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    for (std::uint64_t left = dice.below(5); left > 0; --left) change_something(dice, (step * 10) + left);
    if (dice.one_in(4)) change_behind_its_back(dice, step);
    if (dice.one_in(3)) upset_the_backup(dice);
    for (std::uint64_t left = dice.below(3); left > 0; --left) change_something(dice, (step * 10) + 5 + left);
    short_passes += back_up() == Pass::kChanges ? 1 : 0;
    expect_like_a_full_backup();
  }
  EXPECT_GT(short_passes, rounds(24) / 3);
}

}  // namespace

}  // namespace storhfs::test
