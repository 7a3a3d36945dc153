// Nights of changes and backups, some of which go wrong. STORHFS_NIGHTS_SEED picks other nights.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/support/backups.h"
#include "tests/support/dice.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

class Nights : public BackupTest {
 protected:
  void SetUp() override {
    BackupTest::SetUp();
    if (IsSkipped()) return;
    shell("storhfs demo other --records 3; mkdir nothing");
    can_fill_disk_ = run("unshare -m mount -t tmpfs none disk", work.path()).status == 0;
  }

  void work_for_a_day(Dice& dice) {
    for (std::uint64_t left = dice.below(6); left > 0; --left) {
      const RecordId id = nth_id(100 + dice.below(8));
      const std::string put =
          "printf %s " + word(record_text(id, fmt::format(R"({{"n":{}}})", 1000 + ++changes_))) + " >mnt/";
      const std::string some =
          fmt::format("some() {{ shift $(({} % $#)); [[ -e $1 ]] && echo $1; }}; ", dice.below(100));
      const Names scripts = {
          put + "crm/people/" + id.file_name(), put + "events/" + id.file_name(),
          "if ! ls mnt/jobs/*/" + id.file_name() + "; then " + put + "jobs/pending/" + id.file_name() +
              "; fi",
          "rm -f mnt/{crm/people,events}/" + id.file_name(),
          "if f=$(some mnt/jobs/pending/*); then mv $f mnt/jobs/processing/; fi",
          "if f=$(some mnt/jobs/processing/*); then mv $f mnt/jobs/pending/; fi",
          "if f=$(some mnt/jobs/processing/*); then mv $f mnt/jobs/done/; fi",
          "rm -f $(some mnt/jobs/done/*)",
          // A unique value goes to another record.
          fmt::format(
              R"(f=$(some mnt/pages/*); sed "s/$(basename $f .jsonc)/{0}/" $f >text; rm $f; cp text mnt/pages/{0}.jsonc)",
              nth_id(1000 + changes_).text()),
          fmt::format("chmod 6{}0 $(some mnt/pages/*)", 4 * dice.below(2)),
          fmt::format("chmod 7{} root/pages/data", dice.one_in(2) ? "00" : "55"),
          "if [[ -e mnt/new ]]; then rm -r mnt/new; else mkdir -p mnt/new/inner; " + put + "new/inner/" +
              id.file_name() + "; fi",
          R"(sed -i 's/"integer"/"number"/; t; s/"number"/"integer"/' mnt/crm/people/.collection.json)"};
      shell(some + dice.pick(scripts));
    }
    if (dice.one_in(4) && !environment("STORH_SRC").empty())
      run_storh(root, R"((new Storh\SegmentedLogStore($root, "events"))->compact();)");
  }

  /// Returns whether the backup has succeeded.
  bool back_up_at_night(Dice& dice) {
    if (dice.one_in(4) || command_.empty()) {
      const Names modes = {"", "--incremental night", "--incremental night"};
      command_ = fmt::format("storhfs backup {} $MOUNT $DEST $RSH {}", dice.pick(modes),
                             dice.one_in(2) ? "--delete" : "");
    }
    const Names parts = {"--quiet", "--exclude=processing", "--exclude=pending", "--exclude=/[c-j]*",
                         "--dry-run"};
    switch (dice.below(7)) {
      case 0:
        return with_dest(fmt::format("MOUNT=mnt; DIE_AFTER='{}' {}; exit $?", dice.pick(parts), command_))
                   .status == 0;
      case 1:
        if (!can_fill_disk_) return false;
        // The disk is its own, and so the backup moves there and back.
        write_file(work / "night",
                   fmt::format(R"(set -e; cp -a disk/dest kept; mount -t tmpfs -o size=2M none disk
          cp -a kept disk/dest; rm -r kept; cat /dev/zero >disk/filler || truncate -s -{}K disk/filler
          {} || status=$?
          cp -a disk/dest kept; umount disk; rm -r disk/dest; mv kept disk/dest; exit ${{status-0}})",
                               4 * dice.below(6), command_));
        return with_dest("export MOUNT=mnt DEST RSH; unshare -m bash night").status == 0;
      case 2: {
        const Mount stranger(work / (dice.one_in(2) ? "other" : "nothing"), work / "stranger", "");
        const auto before = file_tree(dest);
        EXPECT_THAT(with_dest("MOUNT=stranger; " + command_), ends_with(1, "--replace"));
        EXPECT_EQ(file_tree(dest), before);
        return false;
      }
      default:
        EXPECT_THAT(with_dest("MOUNT=mnt; " + command_), ends_with(0));
        return true;
    }
  }

  /// A job counts as the same in any state.
  [[nodiscard]] std::set<std::string> records_in(const fs::path& store) const {
    const Mount shown_store(store, work / "listed", "-o ro");
    const Names paths =
        split_lines(shell(R"(find listed -name '*.jsonc' | sed -E 's,/(pending|processing|done)/,/,')"));
    return {paths.begin(), paths.end()};
  }

  void expect_an_archive_to_be_whole() const {
    shell(R"(storhfs backup --exec 'tar cf $WORK/night.tar .' mnt; rm -rf unpacked restored; mkdir unpacked
      tar xpf night.tar -C unpacked; storhfs verify unpacked; storhfs restore unpacked restored)");
    EXPECT_EQ(contents_of(work / "restored"), contents_of(root));
  }

 private:
  bool can_fill_disk_ = false;
  std::uint64_t changes_ = 0;
  std::string command_;
};

INSTANTIATE_TEST_SUITE_P(Promise, Nights, testing::Values(Reach::kLocal, Reach::kRemote),
                         testing::PrintToStringParamName());

TEST_P(Nights, TheBackupIsTheStoreAtItsLastRunOrSaysThatItIsNot) {
  const std::string seed = environment("STORHFS_NIGHTS_SEED");
  Dice dice((seed.empty() ? 15 : std::stoull(seed)) + static_cast<std::uint64_t>(GetParam()));
  ASSERT_THAT(back_up(), ends_with(0));
  std::string finished = contents_of(root);
  /// Those that the store has had at every night since.
  std::set<std::string> lasting = records_in(root);
  for (std::size_t night = 0; night < rounds(24) && !HasFailure(); ++night) {
    SCOPED_TRACE(night);
    work_for_a_day(dice);
    if (dice.one_in(6)) expect_an_archive_to_be_whole();
    const std::set<std::string> now = records_in(root);
    std::erase_if(lasting, [&](const std::string& path) { return !now.contains(path); });
    const bool has_succeeded = back_up_at_night(dice);
    if (has_succeeded) {
      finished = contents_of(root);
      lasting = now;
    }

    const Finished verified = with_dest("storhfs verify $DEST $RSH");
    if (verified.status == 0) {
      ASSERT_THAT(restore(), ends_with(0));
      EXPECT_EQ(contents_of(work / "restored"), finished);
    } else {
      EXPECT_FALSE(has_succeeded);
      EXPECT_THAT(verified, ends_with(1, "unfinished"));
      EXPECT_THAT(restore(), ends_with(1, "unfinished"));
      ASSERT_THAT(restore("--force"), ends_with(0));
      EXPECT_THAT(records_in(work / "restored"), testing::IsSupersetOf(lasting));
    }
  }
}

}  // namespace
}  // namespace storhfs::test
