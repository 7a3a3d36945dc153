#include <fmt/format.h>

#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The store belongs to www-data. Page 0 is closed to that group and open to user 2001, so its mode, 0660,
/// shows the ACL's mask and seems to let the group in.
class Acls : public EditingTest {
 protected:
  static constexpr const char* kRecordAcl = "user::rw-\nuser:2001:rw-\ngroup::---\nmask::rw-\nother::---\n\n";

  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    REQUIRE_ACLS(work.path());
    output_of("rm -r .storhfs; chown -R 33:33 .; chmod -R a+rwX .", root);
    output_of("setfacl --set u::rw,u:2001:rw,g::-,o::- " + word(file));
  }

  static std::string acl_of(const fs::path& path) { return output_of("getfacl -cnpE " + word(path)); }
  static bool reads(unsigned uid, const fs::path& path) {
    return run(as_user(uid, "33") + "cat " + word(path)).status == 0;
  }
  Finished as(unsigned uid, const std::string& script) const {
    return in_pages(as_user(uid, "33") + "bash -ec " + word(script));
  }
  void add_log_and_queue() const {
    OutsideLog events(root / "events");
    events.put(nth_id(0));
    events.roll();
    queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
    output_of(
        "chown -R 33:33 events jobs; chmod -R a+rwX events jobs; setfacl --set u::rw,u:2001:rw,g::-,o::- "
        "events/manifest.jsonc events/segments/* jobs/queue.log",
        root);
  }
  /// Copies `backup` into a mount of the new store `restored`, and returns rsync's status.
  int restore(const std::string& options) const {
    fs::create_directory(work / "restored");
    Mount target(work / "restored", work / "mnt2", options);
    target.expect_warning("");
    return run("rsync -aAX backup/ mnt2/", work.path()).status;
  }

  const fs::path file = pages.path_of(nth_id(0));
  const std::string name = nth_id(0).file_name();
  const fs::path restored_file = work / "restored" / file.lexically_relative(root);
};

TEST_F(Acls, ADefaultMountShowsThoseThatThereAre) {
  output_of("setfacl -m u:2001:rx,d:u:2001:r pages", root);
  mount();
  // A file without one comes first, since a kernel that hears of no support never asks again.
  EXPECT_EQ(acl_of(shown(nth_id(1))), "user::rw-\ngroup::rw-\nother::rw-\n\n");
  EXPECT_EQ(acl_of(shown(nth_id(0))), kRecordAcl);
  EXPECT_EQ(acl_of(mnt / "pages/.by/slug/page-0" / name), kRecordAcl);
  EXPECT_EQ(acl_of(mnt / "pages"), acl_of(root / "pages"));
}

TEST_F(Acls, ACopyOutOfADefaultMountAndBackWidensNothing) {
  mount();
  if (run("rsync -aAX mnt/ backup/", work.path()).status != 0) return;
  EXPECT_FALSE(reads(2002, work / "backup/pages" / name));
  if (restore("") == 0) {
    EXPECT_FALSE(reads(2002, restored_file)) << acl_of(restored_file);
  }
}

TEST_F(Acls, ACopyOverTheRecordInADefaultMountWidensNothing) {
  mount().expect_warning("");
  for (const char* copy :
       {"rsync -aAXI $R $WORK/out; echo >> $WORK/out; rsync -aAX $WORK/out $R",
        "cp -a $R $WORK/out; echo >> $WORK/out; cp -a $WORK/out $R", "sed -i s/k0/k1/ $R"}) {
    std::ignore = in_pages(copy);
    EXPECT_FALSE(reads(2002, file)) << copy << '\n' << acl_of(file);
  }
}

TEST_F(Acls, ACopyOfALogOrQueueOutOfADefaultMountWidensNothing) {
  add_log_and_queue();
  mount();
  if (run("rsync -aAX mnt/ backup/", work.path()).status != 0) return;
  EXPECT_FALSE(reads(2002, work / "backup/events" / name));
  EXPECT_FALSE(reads(2002, work / "backup/jobs/pending" / name));
  if (restore("") != 0) return;
  EXPECT_FALSE(reads(2002, work / "restored/events/segments/seg-000001.ndjson"));
  EXPECT_FALSE(reads(2002, work / "restored/jobs/queue.log"));
}

/// storh replaces the manifest, which then has the mode that its umask leaves.
TEST_F(Acls, ACopyOfALogWithAnOpenManifestWidensNothing) {
  add_log_and_queue();
  output_of("setfacl --set u::rw,g::rw,o::r events/manifest.jsonc", root);
  mount();
  output_of("rsync -aAX mnt/ backup", work.path());
  EXPECT_EQ(restore(""), 0);
  EXPECT_EQ(output_of("stat -c %a restored/events/segments/* | uniq", work.path()), "600\n");
}

TEST_F(Acls, ALongListingOfADefaultMountDoesNotAskForEach) {
  const OutsideWriter many(root / "many");
  many.fill(300);
  OutsideWriter(root / "one").fill(1);
  output_of("setfacl -b " + word(file));
  const Mount& mounted = mount();
  const auto questions_of = [&](const std::string& listing) {
    const std::uint64_t before = mounted.counter("/requests/getxattr");
    output_of(listing, mnt);
    return mounted.counter("/requests/getxattr") - before;
  };
  // How many it takes ls to give up depends on its version.
  const std::uint64_t for_one_record = questions_of("ls -l one; ls -l one");
  EXPECT_LE(questions_of("ls -l many; ls -l many"), for_one_record);
}

TEST_F(Acls, AreReadAndSetThroughTheMountWithTheOption) {
  mount("-o acl");
  EXPECT_EQ(acl_of(shown(nth_id(0))), kRecordAcl);

  do_in_pages("set -e; setfacl -m u:2002:r,g:3001:- $OTHER; setfacl -m u:2002:rx,d:u:2002:r .");
  EXPECT_THAT(acl_of(pages.path_of(nth_id(1))), HasSubstr("user:2002:r--\ngroup::rw-\ngroup:3001:---\n"));
  EXPECT_EQ(acl_of(shown(nth_id(1))), acl_of(pages.path_of(nth_id(1))));
  EXPECT_THAT(acl_of(root / "pages"), HasSubstr("\nuser:2002:r-x\n"));
  EXPECT_THAT(acl_of(root / "pages"), HasSubstr("default:user:2002:r--\n"));
  EXPECT_EQ(acl_of(mnt / "pages"), acl_of(root / "pages"));

  do_in_pages("chmod 640 $R");
  EXPECT_THAT(acl_of(file), HasSubstr("user:2001:rw-\ngroup::---\nmask::r--\n"));
  EXPECT_EQ(acl_of(shown(nth_id(0))), acl_of(file));

  do_in_pages("set -e; setfacl -b $R; setfacl -b .");
  EXPECT_EQ(acl_of(file), "user::rw-\ngroup::---\nother::---\n\n");
  EXPECT_EQ(do_in_pages("stat -c %a $R"), "600\n");
  EXPECT_THAT(acl_of(root / "pages"), Not(HasSubstr("2002")));
}

TEST_F(Acls, ThatAreSetInTheStoreShowInTheMount) {
  mount("-o acl");
  for (const auto& [backing, seen] :
       {std::pair(file, shown(nth_id(0))), std::pair(root / "pages", mnt / "pages")}) {
    const fs::path path = seen;
    EXPECT_EQ(acl_of(path), acl_of(backing));
    output_of("setfacl -m u:2002:r " + word(backing));
    EXPECT_TRUE(eventually([&] { return acl_of(path).find("user:2002:r--") != std::string::npos; })) << path;
  }
}

TEST_F(Acls, SurviveEveryWayOfSaving) {
  mount("-o acl");
  for (const char* save : {"cp $GOOD $R", "sed -i s/k1/k2/ $R", "sed -i.bak s/k2/k3/ $R", "mv $R.bak $R",
                           "cat $GOOD > tmp; mv tmp $R", "echo '// x' >> $R"}) {
    do_in_pages(save);
    EXPECT_EQ(acl_of(file), kRecordAcl) << save;
  }
}

TEST_F(Acls, GoOutAndBackWithRsync) {
  output_of("setfacl -m u:2001:rx,d:u:2001:r pages", root);
  mount("-o acl");
  output_of("rsync -aA mnt/ backup/", work.path());
  EXPECT_EQ(acl_of(work / "backup/pages" / name), kRecordAcl);
  EXPECT_EQ(acl_of(work / "backup/pages"), acl_of(root / "pages"));

  EXPECT_EQ(restore("-o acl"), 0);
  EXPECT_EQ(acl_of(restored_file), kRecordAcl);
  EXPECT_EQ(acl_of(work / "restored/pages"), acl_of(root / "pages"));
  const fs::path plain = pages.path_of(nth_id(1));
  EXPECT_EQ(acl_of(work / "restored" / plain.lexically_relative(root)), acl_of(plain));
}

TEST_F(Acls, GrantAndDenyWithTheOption) {
  output_of("setfacl --set u::rw,u:2001:rw,g::-,o::- " + word(file) + "; chgrp 0 " + word(file));
  output_of("setfacl -m u:2001:- " + word(pages.path_of(nth_id(1))));
  mount("-o acl,allow_other").expect_warning("");
  EXPECT_EQ(as(2001, "cat $R; cp $GOOD $R").output, page_text(0));
  EXPECT_EQ(stored(0), good);
  EXPECT_FALSE(reads(2002, shown(nth_id(0))));
  EXPECT_FALSE(reads(2001, shown(nth_id(1))));
  EXPECT_TRUE(reads(2002, shown(nth_id(1))));
  EXPECT_NE(as(2001, "test -r $OTHER").status, 0);
}

TEST_F(Acls, AreSetOnlyByTheOwner) {
  add_log_and_queue();
  output_of("chown 2001 events/manifest.jsonc jobs/queue.log", root);
  mount("-o acl,allow_other").expect_warning("");
  const auto before = store_state(root, Aspect::kRights);
  for (const char* target : {"$R", ".", "../events/.collection.json"}) {
    EXPECT_THAT(as(2001, fmt::format("setfacl -m u:2002:rw {}", target)).output, HasSubstr(errno_text(EPERM)))
        << target;
  }
  EXPECT_EQ(changes_between(before, store_state(root, Aspect::kRights)), "");

  EXPECT_EQ(as(2001, "setfacl -m u:2002:r ../jobs/.collection.json").output, "");
  EXPECT_TRUE(reads(2002, root / "jobs/queue.log"));
  EXPECT_EQ(as(33, "setfacl -m u:2002:r $R").output, "");
  EXPECT_TRUE(reads(2002, file));
}

TEST_F(Acls, AreInEverySnapshotAsTheyWere) {
  add_log_and_queue();
  output_of("setfacl -m u:2001:rx pages", root);
  const fs::path snapshot = mnt / ".snapshots/then";
  for (const char* options : {"", "-o acl"}) {
    SCOPED_TRACE(options);
    mount(options);
    if (fs::exists(snapshot)) output_of("rmdir " + word(snapshot));
    fs::create_directory(snapshot);
    for (const char* directory : {"pages", "events", "jobs/pending"})
      EXPECT_EQ(acl_of(snapshot / directory / name), kRecordAcl) << directory;
    EXPECT_EQ(acl_of(snapshot / "pages"), acl_of(root / "pages"));
  }
  do_in_pages("setfacl -m u:2002:r $R");
  EXPECT_EQ(acl_of(snapshot / "pages" / name), kRecordAcl);
}

TEST_F(Acls, AreInASnapshotOfAMountThatHadNoneAtFirst) {
  output_of("setfacl -b " + word(file));
  mount();
  do_in_pages("ls -l; getfacl $R");
  output_of("setfacl --set u::rw,u:2001:rw,g::-,o::- " + word(file));
  fs::create_directory(mnt / ".snapshots/then");
  EXPECT_EQ(acl_of(mnt / ".snapshots/then/pages" / name), kRecordAcl);
}

TEST_F(Acls, AreInTheBackupWithoutBeingAskedFor) {
  mount();
  do_in_pages("ls -l");
  output_of(program() + " backup mnt backup --quiet", work.path());
  EXPECT_EQ(acl_of(work / "backup/pages" / name), kRecordAcl);
  EXPECT_FALSE(reads(2002, work / "backup/pages" / name));
}

}  // namespace
}  // namespace storhfs::test
