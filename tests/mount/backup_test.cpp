// Promise 15: a backup is whole, or says that it is not; and taking one never destroys the last good copy.
#include <fmt/format.h>

#include "tests/support/backups.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Backup : public BackupTest {
 protected:
  void expect_refused_backup(const std::string& script, const std::string& reason) const {
    const auto before = file_tree(dest);
    const Finished refused = with_dest(script);
    EXPECT_THAT(refused, ends_with(1, reason));
    EXPECT_THAT(refused.output, HasSubstr("--replace"));
    EXPECT_EQ(file_tree(dest), before);
  }
  void claim_the_jobs() const { shell("mv mnt/jobs/pending/* mnt/jobs/processing/"); }

  const std::string record = "pages/" + nth_id(0).file_name();
};

INSTANTIATE_TEST_SUITE_P(Promise, Backup, testing::Values(Reach::kLocal, Reach::kRemote),
                         testing::PrintToStringParamName());

TEST_P(Backup, SaysNothingWithoutATerminalAndLeavesNoSnapshot) {
  const Finished finished = back_up();
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output, "");
  EXPECT_THAT(list_names(mnt / ".snapshots"), testing::IsEmpty());
  expect_restores_exactly();
}

TEST_P(Backup, OfAnEmptyDirectoryOrAnotherStoreIsRefused) {
  ASSERT_THAT(back_up(), ends_with(0));
  shell("mkdir nothing; storhfs demo other --records 3");
  const Mount nothing(work / "nothing", work / "nothing.mnt", "");
  const Mount other(work / "other", work / "other.mnt", "");
  for (const std::string mode : {"", "--incremental night"}) {
    expect_refused_backup("storhfs backup " + mode + " nothing.mnt $DEST $RSH --delete", "another store");
    expect_refused_backup("storhfs backup " + mode + " other.mnt $DEST $RSH", "another store");
  }
  fs::remove(dest / ".storhfs-backup.json");
  expect_refused_backup("storhfs backup nothing.mnt $DEST $RSH --delete", "the store has none");
  expect_refused_backup("storhfs backup other.mnt $DEST $RSH --delete", "another store");

  EXPECT_THAT(with_dest("storhfs backup other.mnt $DEST $RSH --delete --replace"), ends_with(0));
  shell("diff -r -x .storhfs-backup.json other.mnt disk/dest");
}

TEST_P(Backup, OfAStoreThatHasLostAllItsRecordsIsRefused) {
  ASSERT_THAT(back_up("--incremental night", "--delete"), ends_with(0));
  shell("find mnt -name '*.jsonc' -delete");
  expect_refused_backup("storhfs backup --incremental night mnt $DEST $RSH --delete", "the store has none");
}

TEST_P(Backup, WithADamagedManifestOrAnotherBackupInsideIsRefused) {
  ASSERT_THAT(back_up(), ends_with(0));
  shell("storhfs backup mnt disk/dest/inner");
  expect_refused_backup("storhfs backup mnt $DEST $RSH --delete", "the other backup in inner");
  EXPECT_THAT(back_up("", "--delete --exclude='*.tmp'"), ends_with(0));
  shell("storhfs verify disk/dest/inner; mkdir mnt/inner");
  expect_refused_backup("storhfs backup mnt $DEST $RSH", "the other backup in inner");
  write_file(dest / ".storhfs-backup.json", "{");
  expect_refused_backup("storhfs backup mnt $DEST $RSH", "is damaged");
  write_file(dest / ".storhfs-backup.json", R"({"format":2})");
  expect_refused_backup("storhfs backup mnt $DEST $RSH", "upgrade");
}

TEST_P(Backup, TakesAStoreRestoredFromItForTheSameButNoStagingCopy) {
  ASSERT_THAT(back_up(), ends_with(0));
  ASSERT_THAT(restore(), ends_with(0));
  shell("storhfs restore mnt staging; storhfs restore disk/dest/crm part");
  const Mount part(work / "part", work / "part.mnt", "");
  expect_refused_backup("storhfs backup part.mnt $DEST $RSH --delete", "another store");
  const Mount restored(work / "restored", work / "restored.mnt", "");
  const Mount staging(work / "staging", work / "staging.mnt", "");
  expect_refused_backup("storhfs backup staging.mnt $DEST $RSH", "another store");
  EXPECT_THAT(with_dest("storhfs backup restored.mnt $DEST $RSH"), ends_with(0));
}

TEST_P(Backup, ThatWasKilledSaysSoAndLosesNoJob) {
  ASSERT_THAT(back_up("", "--delete"), ends_with(0));
  claim_the_jobs();
  for (const std::string part : {"--exclude=processing", "--quiet"}) {
    ASSERT_THAT(with_dest("DIE_AFTER=" + part + " storhfs backup mnt $DEST $RSH --delete; exit $?"),
                ends_with(137));
    EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(1, "unfinished"));
    EXPECT_THAT(restore(), ends_with(1, "--force"));
    EXPECT_THAT(with_dest("storhfs restore $DEST/jobs mnt/jobs $RSH --queues"), ends_with(1, "unfinished"));
    ASSERT_THAT(restore("--force"), ends_with(0));
    const auto jobs_in = [&](const std::string& store) {
      return shell("for s in pending processing done; do storhfs export " + store + " jobs/$s; done | sort");
    };
    EXPECT_EQ(jobs_in("restored"), jobs_in("root"));
  }
  ASSERT_THAT(back_up("", "--delete"), ends_with(0));
  EXPECT_THAT(list_names(mnt / ".snapshots"), testing::IsEmpty());
  expect_restores_exactly();
}

TEST_P(Backup, ThatWasKilledDeletesNothingFromTheStoreAndKeepsBothHoldersOfAValue) {
  ASSERT_THAT(back_up(), ends_with(0));
  shell(
      fmt::format(R"(sed "s/${{R%.*}}/{0}/" mnt/pages/$R >new; rm mnt/pages/$R; cp new mnt/pages/{0}.jsonc)",
                  nth_id(50).text()));
  std::ignore = with_dest("DIE_AFTER=--quiet storhfs backup mnt $DEST $RSH --delete");
  EXPECT_THAT(restore("--force"), ends_with(0, "both are restored"));
  EXPECT_EQ(shell("storhfs export restored pages | wc -l"), fmt::format("{}\n", kPages + 1));
  shell("echo '{\"n\":9}' | storhfs put mnt/crm/people");
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt/crm $RSH --force --delete"),
              ends_with(1, "may lack records"));
}

TEST_P(Backup, WithoutDeleteKeepsOldRecordsButRestoresTheLastRun) {
  for (const std::string mode : {"", "--incremental night"}) {
    ASSERT_THAT(back_up(mode), ends_with(0));
    shell(
        "set -- mnt/jobs/pending/*; mv $1 mnt/jobs/processing/; set -- mnt/pages/*; rm $1; rm -rf "
        "mnt/metrics");
    ASSERT_THAT(back_up(mode), ends_with(0));
    expect_restores_exactly();
  }
  EXPECT_TRUE(fs::exists(dest / record));
  EXPECT_THAT(restore(), ends_with(0, "left out 4 records"));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt/pages/$R $RSH"), ends_with(0, "1 record added"));
  EXPECT_THAT(with_dest("storhfs restore $DEST/metrics mnt/metrics $RSH"), ends_with(0, "2 records added"));
}

TEST_P(Backup, KeepsTheGoodCopyOfACorruptRecord) {
  for (const std::string mode : {"", "--incremental night"}) {
    ASSERT_THAT(back_up(mode, "--delete"), ends_with(0));
    pages.put(nth_id(0), "junk");
    for (int night = 0; night < 2; ++night)
      EXPECT_THAT(back_up(mode, "--delete --delete-excluded"), ends_with(23, record + " is corrupt"));
    EXPECT_EQ(read_file(dest / record), page_text(0));
    EXPECT_THAT(restore(), ends_with(0, record + " is from an earlier backup"));
    pages.put(nth_id(0), page_text(0));
    ASSERT_THAT(back_up(mode, "--delete"), ends_with(0));
    expect_restores_exactly();
  }
}

TEST_P(Backup, SaysThatItLacksARecordThatWasNeverSound) {
  pages.put(nth_id(0), "junk");
  EXPECT_THAT(back_up(), ends_with(23, record));
  EXPECT_THAT(with_dest("storhfs backup --exec true mnt"), ends_with(23, record));
  pages.put(nth_id(0), page_text(0));
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(1, record + " is missing"));
  EXPECT_THAT(restore(), ends_with(1, record + " is missing"));
  EXPECT_THAT(restore("--skip-corrupt"), ends_with(0, record + " is missing"));
}

TEST_P(Backup, KeepsTheOrderOfALogAndOfPendingJobs) {
  shell(R"(storhfs update mnt/events/.first/2 --set n=9
    set -- mnt/jobs/processing/*; mv $2 mnt/jobs/pending/; mv $1 mnt/jobs/pending/)");
  ASSERT_THAT(back_up(), ends_with(0));
  expect_restores_exactly();

  const std::string backed_up = contents_of(root);
  shell(R"(storhfs update mnt/events/.last/3 --set n=8
    set -- mnt/jobs/pending/*; mv $3 mnt/jobs/processing/; mv ${3/pending/processing} mnt/jobs/pending/)");
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --queues"), ends_with(0, " 3 changed"));
  EXPECT_EQ(contents_of(root), backed_up);
  const auto files = file_tree(root / "events");
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --queues"), ends_with(0, " 0 changed"));
  EXPECT_EQ(file_tree(root / "events"), files);
}

TEST_P(Backup, HasTheStoredBytesOfAPrettyMount) {
  mount("-o pretty");
  ASSERT_THAT(back_up(), ends_with(0));
  EXPECT_EQ(read_file(dest / record), page_text(0));
  EXPECT_EQ(shell("storhfs backup --exec 'cat pages/$R' mnt"), page_text(0));
  shell("storhfs restore mnt staging");
  EXPECT_EQ(contents_of(work / "staging"), contents_of(root));
}

TEST_P(Backup, NamesFilesThatBelongToNoCollection) {
  shell("touch root/mirror.sqlite root/pages/notes.txt; mkdir root/.git");
  const Finished finished = back_up();
  for (const std::string path : {"mirror.sqlite", "pages/notes.txt", ".git"})
    EXPECT_THAT(finished, ends_with(0, path + " belongs to no collection"));
  EXPECT_EQ(split_lines(finished.output).size(), 3);
}

TEST_P(Backup, FindsAnEditInPlaceWithoutAFullPass) {
  ASSERT_THAT(back_up("--incremental night", "--delete"), ends_with(0));
  shell(R"(F=$(echo root/pages/data/*/$R); touch -r $F time; sed 's/"a"/"b"/; s/page-0/page_0/' $F >text
    cat text >$F; touch -r time $F; storhfs reindex root pages; chmod 600 root/pages/data/*/$OTHER
    set -- mnt/events/*; rm $1 calls)");
  ASSERT_THAT(back_up("--incremental night", "--delete"), ends_with(0));
  EXPECT_THAT(shell("grep ^-a calls"), HasSubstr("--files-from"));
  shell("cmp text disk/dest/pages/$R; diff -r -x .storhfs-backup.json mnt disk/dest");
  expect_restores_exactly();
}

TEST_P(Backup, IsCheckedRecordByRecord) {
  ASSERT_THAT(back_up(), ends_with(0));
  shell("cp -a disk/dest sound");
  const auto expect_found = [&](const std::string& damage, const std::string& says) {
    shell("rm -r disk/dest; cp -a sound disk/dest; cd disk/dest; " + damage);
    EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(1, says)) << damage;
  };
  expect_found("echo junk >pages/$R", record + ":1:");
  expect_found("echo junk >pages/$R; rm .storhfs-backup.json", record + ":1:");
  expect_found(R"(sed "s/${R%.*}/${OTHER%.*}/" pages/$R >pages/$OTHER)", "unique");
  expect_found("rm pages/$R", "pages has 11 of the 12 records");
  expect_found("rm -r events", "events has 0 of the 6 records");
  expect_found("rm pages/.collection.json", "pages/.collection.json is missing");
  expect_found("cp jobs/pending/* jobs/processing/", "two states");
  expect_found(R"(sed -i 's/"n":1/"n":"1"/' events/*)", "integer");
  expect_found("rm -r * .hidden .storhfs-backup.json", "nothing was checked");
}

TEST_P(Backup, RestoresAllButItsCorruptRecordsIfToldTo) {
  ASSERT_THAT(back_up(), ends_with(0));
  write_file(dest / record, "junk");
  EXPECT_THAT(restore(), ends_with(1, "nothing was changed"));
  EXPECT_THAT(restore("--skip-corrupt"), ends_with(0, "left out " + record));
  EXPECT_EQ(shell("storhfs export restored pages | wc -l"), fmt::format("{}\n", kPages - 1));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --skip-corrupt --delete"), ends_with(0, "0 removed"));
}

TEST_P(Backup, OfSomeCollectionsCannotSayWhatToDelete) {
  ASSERT_THAT(back_up("", "--exclude events"), ends_with(0));
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(0));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --delete"), ends_with(1, "may lack records"));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt/pages $RSH --delete"), ends_with(0));
  fs::remove(dest / ".storhfs-backup.json");
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --delete"), ends_with(1, "events: the source lacks"));
  fs::create_directory(dest / "events");
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --delete"), ends_with(1, "events: the source lacks"));
  fs::remove(dest / "events");
  EXPECT_TRUE(fs::exists(mnt / "events"));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --delete --force"), ends_with(0));
  EXPECT_FALSE(fs::exists(mnt / "events"));
}

TEST_P(Backup, IsNotSpoiltByRsyncsOptions) {
  ASSERT_THAT(back_up("", "-n"), ends_with(0));
  EXPECT_FALSE(fs::exists(dest));
  ASSERT_THAT(back_up(), ends_with(0));
  shell("cp $GOOD mnt/pages/$R; rm mnt/pages/$OTHER");
  const auto before = file_tree(dest);
  EXPECT_THAT(back_up("", "-vn --delete"), ends_with(0, "deleting pages/" + nth_id(1).file_name()));
  EXPECT_EQ(file_tree(dest), before);
  EXPECT_THAT(back_up("", "--size-only --ignore-existing --delete -b --backup-dir $WORK/old"),
              ends_with(0, "runs without --size-only"));
  EXPECT_TRUE(fs::exists(work / "old/pages" / nth_id(1).file_name()));
  expect_restores_exactly();
}

TEST_P(Backup, TakesAnyBytesInANameForText) {
  shell(R"(d=mnt/$'a*[%41\\#101 \n\xff'; mkdir "$d"; cp mnt/pages/$R mnt/pages/$OTHER "$d")");
  ASSERT_THAT(back_up(), ends_with(0));
  shell("echo junk >junk; mv junk root/a*/data/*/$R; rm mnt/a*/$OTHER");
  EXPECT_THAT(back_up("", "--delete"), ends_with(23, "is corrupt"));
  shell("cmp mnt/pages/$R disk/dest/a*/$R; [[ $(ls disk/dest/a*/) == $R ]]");
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(0));
}

TEST_P(Backup, DeniesWhatAHiddenDirectoryDenies) {
  REQUIRE_ROOT();
  const std::string reads = as_user(2002) + "cat ";
  for (const std::string hidden : {"root/pages/data", "$(dirname root/pages/data/*/$R)"}) {
    ASSERT_THAT(back_up("--incremental night"), ends_with(0));
    ASSERT_THAT(attempt(reads + "disk/dest/pages/$R disk/dest/.storhfs-backup.json"), ends_with(0));
    shell("chmod 700 " + hidden);
    ASSERT_THAT(back_up("--incremental night"), ends_with(0));
    expect_restores_exactly();
    shell("rm -rf staging; storhfs restore mnt staging");
    for (const std::string path : {"disk/dest/pages/$R", "disk/dest/.storhfs-backup.json",
                                   "restored/pages/data/*/$R", "staging/pages/data/*/$R"})
      EXPECT_THAT(attempt(reads + path), ends_with(1, "Permission denied")) << hidden << ' ' << path;
    shell("chmod 755 " + hidden);
  }
}

TEST_P(Backup, LosesAnAclWithTheStore) {
  REQUIRE_ROOT();
  REQUIRE_ACLS(work.path());
  const std::string reads = as_user(2002) + "cat disk/dest/pages/$R";
  for (const std::string mode : {"", "--incremental night"}) {
    shell("chmod 640 root/pages/data/*/$R; setfacl -m u:2002:r root/pages/data/*/$R");
    ASSERT_THAT(back_up(mode), ends_with(0));
    EXPECT_THAT(attempt(reads), ends_with(0));
    shell("setfacl -b root/pages/data/*/$R");
    ASSERT_THAT(back_up(mode), ends_with(0));
    EXPECT_THAT(attempt(reads), ends_with(1, "Permission denied")) << mode;
  }
}

TEST_P(Backup, KeepsTheOrderOfALogThatIsDamagedOrGone) {
  shell("storhfs update mnt/events/.first/2 --set n=9");
  const auto order_in = [&](const std::string& log) {
    return shell("cat " + log + "/segments/* | grep -o '\"n\":.'");
  };
  ASSERT_THAT(back_up("", "--delete"), ends_with(0));
  ASSERT_THAT(restore(), ends_with(0));
  const std::string order = order_in("restored/events");

  mounted().expect_warning("the manifest is refused");
  shell("echo junk >root/events/manifest.jsonc");
  for (int night = 0; night < 2; ++night) ASSERT_THAT(back_up("", "--delete"), ends_with(23));
  ASSERT_THAT(restore("--force"), ends_with(0));
  EXPECT_EQ(order_in("restored/events"), order);

  shell("rm -r root/events");
  for (int night = 0; night < 2; ++night) ASSERT_THAT(back_up(), ends_with(0));
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(0));
  ASSERT_THAT(with_dest("storhfs restore $DEST/events log $RSH"), ends_with(0));
  EXPECT_EQ(order_in("log"), order);
}

TEST_P(Backup, RemembersWhatWasDeletedFromACollectionBeforeThatWent) {
  ASSERT_THAT(back_up(), ends_with(0));
  for (const std::string removal : {"rm mnt/pages/$R", "rm -r root/pages", "true"}) {
    shell(removal);
    ASSERT_THAT(back_up(), ends_with(0));
  }
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt/pages $RSH"), ends_with(0, "11 records added"));
}

TEST_P(Backup, KeepsClosedWhatWasDeletedBeforeItsDirectoryWasOpened) {
  REQUIRE_ROOT();
  const std::string reads = as_user(2002) + "cat disk/dest/";
  shell("chmod 700 root/pages/data root/crm");
  ASSERT_THAT(back_up("--incremental night"), ends_with(0));
  shell("rm mnt/pages/$R; rm -r root/crm/people; chmod 755 root/pages/data root/crm");
  ASSERT_THAT(back_up("--incremental night"), ends_with(0));
  EXPECT_THAT(attempt(reads + "pages/$OTHER"), ends_with(0));
  for (const std::string path : {"pages/$R", "crm/people/*"})
    EXPECT_THAT(attempt(reads + path), ends_with(1, "Permission denied")) << path;
  EXPECT_EQ(read_file(dest / record), page_text(0));
  expect_restores_exactly();
}

TEST_P(Backup, NamesTheOldCopiesThatAFilterHasKept) {
  ASSERT_THAT(back_up(), ends_with(0));
  shell("cp $GOOD mnt/pages/$R; touch mnt/pages/$OTHER");
  EXPECT_THAT(back_up("", "--exclude=/pages"), ends_with(0, "1 changed file, such as " + record));
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(0, record + " is from an earlier backup"));
  EXPECT_THAT(restore(), ends_with(0, record + " is from an earlier backup"));
  EXPECT_EQ(back_up("", "--exclude=/events").output, "");
  expect_restores_exactly();
}

TEST_P(Backup, DoesNotTakeRsyncsOldCopiesForACollection) {
  for (const std::string change : {"true", "cp $GOOD mnt/pages/$R"}) {
    shell(change);
    ASSERT_THAT(back_up("--incremental night", "--delete -b --backup-dir=$WORK/disk/dest/old"), ends_with(0));
  }
  EXPECT_EQ(read_file(dest / "old" / record), page_text(0));
  expect_restores_exactly();
}

TEST_P(Backup, FindsASaveThatKeepsSizeAndMtime) {
  for (const std::string slug : {"page_0", "page+0"}) {
    shell("sed 's/page.0/" + slug +
          "/' mnt/pages/$R >text; touch -d @1000 text; cp -p text mnt/pages/$R; sync mnt");
    shell("touch -d @1000 root/pages/data/*/$R");
    ASSERT_THAT(back_up(), ends_with(0));
    EXPECT_THAT(read_file(dest / record), HasSubstr(slug));
  }
}

TEST_P(Backup, GivesNoOtherGroupTheRightsOfOneThatItCannotKeep) {
  REQUIRE_ROOT();
  shell("chgrp 3001 root/pages/data/*/$R; chmod 640 root/pages/data/*/$R; chown 2001 disk");
  shell(R"(printf '#!/bin/sh\nshift; exec %s sh -c "$*"' )" + word(as_user(2001)) + " >bin/ssh");
  ASSERT_THAT(back_up(), ends_with(0));
  EXPECT_EQ(shell("stat -c %g:%a disk/dest/pages/$R"),
            GetParam() == Reach::kLocal ? "3001:640\n" : "2001:600\n");
}

TEST_P(Backup, RestoresEveryRecordThatStorhReads) {
  const std::vector<std::string> rests = {"", R"(,"data":null)", R"(,"data":{"slug":1/**/2})",
                                          R"(,"data":{"x":1e999})",
                                          R"(,"data":{"x":")" + std::string(5000, 'x') + "\"}"};
  for (std::uint64_t number = 0; number < rests.size(); ++number)
    pages.put(nth_id(number), fmt::format(R"({{"id":"{}"{}}})", nth_id(number).text(), rests[number]));
  shell("storhfs reindex root pages");
  mount("-o max_record_size=4096");
  ASSERT_THAT(back_up(), ends_with(0));
  ASSERT_THAT(restore(), ends_with(0));
  shell("diff -r root/pages/data restored/pages/data; rm mnt/pages/*");
  ASSERT_THAT(with_dest("storhfs restore $DEST mnt $RSH"), ends_with(0, "12 records added"));
  shell("diff -r root/pages/data restored/pages/data; rm disk/dest/.storhfs-backup.json mnt/pages/*");

  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(1, R"("data" is missing)"));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH"), ends_with(1, R"("data" is missing)"));
  EXPECT_THAT(with_dest("storhfs restore $DEST mnt $RSH --skip-corrupt"), ends_with(0, "7 records added"));
}

TEST_P(Backup, DropsItsSnapshotAtASignal) {
  write_file(
      work / "slow/rsync",
      "#!/bin/bash\n[[ $1 == -a ]] || exec /usr/bin/rsync \"$@\"\nkill -TERM $PPID; exec sleep 1000\n");
  EXPECT_THAT(with_dest("chmod +x slow/*; PATH=$WORK/slow:$PATH storhfs backup mnt $DEST $RSH; exit $?"),
              ends_with(143));
  EXPECT_THAT(list_names(mnt / ".snapshots"), testing::IsEmpty());
}

using BackupByAnotherProgram = WholeStoreTest;

TEST_F(BackupByAnotherProgram, FailsWithAnyPartOfAPipeline) {
  EXPECT_THAT(attempt("storhfs-backup --exec 'tar c missing | gzip >$WORK/x' mnt"), ends_with(2, "missing"));
}

TEST_F(BackupByAnotherProgram, HasTheManifestWhichAMountIgnores) {
  shell("storhfs-backup --exec 'tar cf $WORK/x.tar .' mnt; mkdir unpacked copy; tar xf x.tar -C unpacked");
  EXPECT_THAT(shell("storhfs verify unpacked"), HasSubstr("the backup is of 20"));
  const Mount copy(work / "copy", work / "copy.mnt", "");
  shell("cp -a unpacked/. copy.mnt/; rsync -a unpacked/ copy.mnt/; storhfs status --check copy.mnt");
  expect_same_store(work / "copy", work / "copy.mnt");
}

}  // namespace
}  // namespace storhfs::test
