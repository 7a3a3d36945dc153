// Nobody reads in a restored store what its backup denies them.
#include <fmt/format.h>

#include "tests/support/backups.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

class RestoredRights : public WholeStoreTest {
 protected:
  void SetUp() override {
    WholeStoreTest::SetUp();
    REQUIRE_ROOT();
  }
  void expect_denied(const std::string& user, const std::string& path) const {
    EXPECT_THAT(attempt(user + "cat " + path), ends_with(1, "Permission denied")) << path;
  }

  const std::string owner = as_user(2001, "3001");
  const std::string stranger = as_user(2002);
  const std::string in_owners_group = as_user(2002, "2001");
};

TEST_F(RestoredRights, KeepTheirGroupOrAreTheOwnersAlone) {
  shell(R"(storhfs backup mnt copy; chown -R 2001:2001 copy; mkdir new; chown 2001:2001 new
    chmod 640 copy/pages/{$R,$OTHER}; chgrp 3001 copy/pages/$R; chgrp 3002 copy/pages/$OTHER
    cp $(command -v storhfs) program)");
  shell(owner + "./program restore copy new");
  EXPECT_EQ(shell("stat -c %g:%a new/pages/data/*/$R new/pages/data/*/$OTHER"), "3001:640\n2001:600\n");
}

TEST_F(RestoredRights, OfADirectoryHoldInAnotherUsersStore) {
  REQUIRE_ACLS(work.path());
  shell(R"(chgrp 3001 root/crm; chmod 750 root/crm; setfacl -m u:2002:- root/pages; storhfs backup mnt copy
    mkdir new inheriting; chown 2001:2001 new inheriting; setfacl -d -m u:2003:rx inheriting)");
  for (const std::string store : {"new", "inheriting"}) {
    shell("storhfs restore copy " + store);
    expect_denied(stranger, store + "/pages/data/*/$R");
    expect_denied(in_owners_group, store + "/crm/people/data/*/*");
    shell(fmt::format("{} cat {}/{{pages,crm/people}}/data/*/*", as_user(2001), store));
  }
}

TEST_F(RestoredRights, CloseWhatTheApplicationHasMadeOnANewDisk) {
  shell(R"(chmod 700 root/pages root/crm/people/data; chmod 600 mnt/{events,jobs}/.collection.json
    storhfs backup mnt copy; find mnt -name '*.jsonc' -delete; sync mnt
    chmod 755 root/pages root/crm/people/data; chmod 644 mnt/{events,jobs}/.collection.json
    storhfs restore copy mnt --queues)");
  for (const std::string path :
       {"pages/data/*/$R", "crm/people/data/*/*", "events/segments/*", "jobs/queue.log"})
    expect_denied(stranger, "root/" + path);
}

TEST_F(RestoredRights, CloseAnEmptyRootThatWasTheOnlyGuard) {
  shell(R"(chmod 700 root; storhfs backup mnt copy; chown -R 2001:2001 copy; mkdir new; chown 2001:2001 new
    cp $(command -v storhfs) program)");
  shell(owner + "./program restore copy new");
  expect_denied(stranger, "new/pages/data/*/$R");
}

TEST_F(RestoredRights, RefuseAnOpenCollectionOfOtherRecordsButNotOneThatWasOpened) {
  shell("chmod 700 root/pages/data; storhfs backup mnt copy; chmod 755 root/pages/data; rm mnt/pages/$R");
  EXPECT_THAT(attempt("storhfs restore copy mnt/pages"), ends_with(0, "1 record added"));
  shell(R"(rm mnt/pages/*; echo '{"slug":"new"}' | storhfs put mnt/pages)");
  EXPECT_THAT(attempt("storhfs restore copy mnt/pages"), ends_with(1, "whom its copy keeps out"));
  shell("mkdir -m 700 home; cp copy/pages/$R home; storhfs restore home/$R mnt/pages; rm mnt/pages/$R");
  shell("chmod 700 mnt/pages");
  EXPECT_THAT(attempt("storhfs restore copy mnt/pages"), ends_with(0, "12 records added"));
}

TEST_F(RestoredRights, RefuseAnEmptyStoreThatTheCallerMayNotClose) {
  shell(R"(chmod 700 root; storhfs backup mnt copy; chown -R 2001:2001 copy; mkdir -m 777 new
    cp $(command -v storhfs) program)");
  EXPECT_THAT(attempt(owner + "./program restore copy new"), ends_with(1, "whom its copy keeps out"));
  EXPECT_THAT(attempt(owner + "./program restore copy new --force"), ends_with(0));
}

TEST_F(RestoredRights, CloseOnlyWhatGetsRecordsAndSaySo) {
  shell("rm mnt/events/*; storhfs backup mnt copy --chmod=go=; chmod 775 root/pages; rm mnt/pages/*");
  EXPECT_THAT(attempt("storhfs restore copy mnt --dry-run"), ends_with(0, "pages: it is closed"));
  shell("storhfs restore copy mnt");
  EXPECT_EQ(shell("stat -c %a root root/events root/pages"), "755\n755\n700\n");
}

TEST_F(RestoredRights, OfAPartAreGuardedAsByTheDirectoriesAboveIt) {
  shell("chmod 700 root/crm; storhfs backup mnt copy; storhfs snapshot mnt then");
  for (const std::string source : {"copy", "mnt/.snapshots/then", "mnt"}) {
    for (const std::string target : {"new", "mnt/open"}) {
      shell(fmt::format("storhfs restore {}/crm/people {}", source, target));
      expect_denied(stranger, (target == "new" ? target : "root/open") + "/data/*/*");
      shell("rm -r " + target);
    }
  }
  shell("rm -r mnt/crm/people; storhfs restore copy mnt/crm/people");
  EXPECT_EQ(shell("stat -c %a root/crm/people"), "755\n") << "crm guards it still";
  shell("chmod 711 root/crm; storhfs backup mnt copy; storhfs restore copy/crm/people new");
  shell(stranger + "cat new/data/*/*");
}

TEST_F(RestoredRights, OfAPartLetInTheOwnerOfTheDirectoryAboveIt) {
  shell(
      R"(chown 2001:2001 root/crm; chmod 700 root/crm; chown -R 0:2001 root/crm/people; chmod -R g+w root/crm/people
    storhfs backup mnt copy; mkdir new; chown 2001:2001 new; storhfs restore copy/crm/people new/people
    chmod 755 mnt/crm; rm mnt/crm/people/*; storhfs restore copy mnt/crm/people)");
  for (const std::string collection : {"new/people", "root/crm/people"}) {
    shell(fmt::format("{} cat {}/data/*/*", owner, collection));
    expect_denied(stranger, collection + "/data/*/*");
  }
}

TEST_F(RestoredRights, GiveNoDirectoryOfRootsToTheAccountThatKeepsTheBackup) {
  shell(R"(chown -R 2001:2001 root; chown 0:2001 root/pages; chmod 775 root/pages; storhfs backup mnt copy
    chown -R 2002:2002 copy; chmod -R go= copy; rm mnt/pages/*)");
  EXPECT_THAT(attempt("storhfs restore copy mnt"), ends_with(1, "whom its copy keeps out"));
  EXPECT_EQ(shell("stat -c %u:%a root/pages"), "0:775\n");
}

TEST_F(RestoredRights, OfTheTopAreNotThoseOfWhereItWasUnpacked) {
  shell(R"(chown -R 2001:3001 root; chmod 2775 root; storhfs backup mnt copy; chown 0:0 copy; chmod 00700 copy
    storhfs restore copy new; find mnt -name '*.jsonc' -delete; storhfs restore copy mnt --queues)");
  EXPECT_EQ(shell("stat -c %u:%g:%a root new"), "2001:3001:2775\n2001:3001:2775\n");
}

}  // namespace
}  // namespace storhfs::test
