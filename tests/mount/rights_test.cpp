#include <fmt/format.h>

#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The store belongs to www-data, and everyone may do anything in it until a test says otherwise. Page 0 and
/// the first record of the log `events` and of the queue `jobs` hold the word "hunter2".
class StoreRights : public EditingTest {
 protected:
  static constexpr unsigned kStranger = 2001;
  static constexpr unsigned kFriend = 2002;

  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    REQUIRE_ACLS(work.path());
    pages.put(nth_id(0), page_text(0) + "// hunter2\n");
    OutsideLog events(root / "events");
    events.put(nth_id(0), R"({"password":"hunter2"})");
    events.roll();
    events.put(nth_id(1));
    queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"password":"hunter2"})");
    in_store("rm -r .storhfs; chown -R 33:33 .; chmod -R a+rwX .");
  }

  void TearDown() override {
    unmount();
    // storh then checks the store as root, since some tests shut www-data out.
    if (!IsSkipped()) in_store("chown 0:0 .");
    EditingTest::TearDown();
  }

  void share(const std::string& options = "allow_other,unlink_delay=0", const std::string& launcher = "") {
    mount_with(launcher, "-o " + options).expect_warning("");  // Denials are what these tests are about.
  }
  /// As root, in the store. $FILE is page 0's file, and $BUCKET its directory.
  std::string in_store(const std::string& script) const {
    const fs::path file = pages.path_of(nth_id(0));
    return output_of(
        prelude() + fmt::format("set -e; FILE={} BUCKET={}\n", word(file), word(file.parent_path())) + script,
        root);
  }
  /// In the mounted `pages`.
  Finished as(unsigned uid, const std::string& script, const std::string& groups = "") const {
    return in_pages(as_user(uid, groups) + "bash -ec " + word(script));
  }
  void expect_done(unsigned uid, const std::string& script, const std::string& groups = "") const {
    const Finished finished = as(uid, script, groups);
    EXPECT_EQ(finished.status, 0) << script << '\n' << finished.output;
  }
  void expect_denied(const std::string& script, int code, const std::string& groups = "") const {
    EXPECT_THAT(as(kStranger, script, groups).output, HasSubstr(errno_text(code))) << script;
  }
  [[nodiscard]] std::string seen_by(unsigned uid, const std::string& files) const {
    return as(uid, "cat " + files + " 2>/dev/null").output;
  }
  /// What a user gets of storhfs's own files in the store, even knowing all their names. Lines follow paths.
  /// `notes` is a file that root fills, and has the mode that root gave it.
  [[nodiscard]] std::string state_seen_by(unsigned uid) const {
    return run("find .storhfs -type f ! -name notes -print0 | " + as_user(uid) + "xargs -0 grep -saH .", root)
        .output;
  }
};

TEST_F(StoreRights, AFileRenamedOntoADescriptionBringsNoModeToTheFilesOfOthers) {
  in_store("chmod 600 events/segments/* jobs/queue.log");
  share();
  const auto before = store_state(root, Aspect::kRights);
  for (const char* start :
       {R"(cd ../events; echo '{"engine":"log"}')", R"(cd ../jobs; echo '{"engine":"queue"}')"}) {
    const std::string make = std::string(start) + " > mine; chmod 646 mine; ";
    expect_denied(make + "mv -f mine .collection.json", EPERM);
    std::ignore = as(kStranger, make + "ln -f mine .collection.json");
    expect_denied(make + "chmod 660 mine; chgrp 3001 mine; mv -f mine .collection.json", EPERM, "3001");
    std::ignore = as(kStranger, make + "install -m 646 mine .collection.json");
  }
  EXPECT_EQ(changes_between(before, store_state(root, Aspect::kRights)), "");
  EXPECT_EQ(seen_by(kStranger, "../events/$R ../jobs/pending/$R"), "");
}

TEST_F(StoreRights, OwningSomeOfALogsFilesIsNotEnoughToChangeThemAll) {
  in_store("chmod 600 events/segments/*; chown 2001 events/manifest.jsonc events/segments/seg-000002.ndjson");
  share();
  const auto before = store_state(root, Aspect::kRights);
  expect_denied("chmod 644 ../events/.collection.json", EPERM);
  expect_denied("chgrp 3001 ../events/.collection.json", EPERM, "3001");
  EXPECT_EQ(changes_between(before, store_state(root, Aspect::kRights)), "");
}

TEST_F(StoreRights, TheOwnerOfAllTheFilesOfALogOrQueueChangesThem) {
  in_store("chown -R 2001 events jobs");
  share();
  expect_done(kStranger, "chmod 640 ../{events,jobs}/.collection.json", "3001");
  expect_done(kStranger, "chgrp 3001 ../{events,jobs}/.collection.json", "3001");
  EXPECT_EQ(in_store("stat -c '%u:%g %a' events/{manifest.jsonc,segments/*} jobs/queue.log | sort -u"),
            "2001:3001 640\n");
}

TEST_F(StoreRights, ASaveBringsItsModeOnlyForThoseWhoMayReadAndReplaceTheRecord) {
  write_file(work / "same", stored(0));
  in_store("chmod 600 $FILE");
  share();
  for (const char* source : {"$WORK/same", "$GOOD"}) {
    std::ignore = as(kStranger, fmt::format("cat {} > mine; chmod 666 mine; mv -f mine $R", source));
    EXPECT_EQ(in_store("stat -c '%u %a' $FILE"), "33 600\n") << source;
  }
  expect_done(kStranger, "cat $OTHER > copy; chmod 664 copy; mv -f copy $OTHER");
  EXPECT_EQ(stat_path(pages.path_of(nth_id(1))).permissions(), 0664);
}

TEST_F(StoreRights, AStickyBucketKeepsTheRecordsOfOthers) {
  in_store("chmod 1777 $BUCKET; chmod 644 $FILE; chown 2002 $FILE");
  share();
  const std::string before = stored(0);
  for (const char* attempt : {"rm -f $R", "mv $R away", "cat $GOOD > mine; mv -f mine $R",
                              "cat $R > copy; chmod 666 copy; mv -f copy $R", "mkdir ../b; mv $R ../b"}) {
    EXPECT_NE(as(kStranger, attempt).status, 0) << attempt;
    ASSERT_TRUE(is_stored(0)) << attempt;
    EXPECT_EQ(stored(0), before) << attempt;
    EXPECT_EQ(in_store("stat -c %a $FILE"), "644\n") << attempt;
  }
  expect_done(kFriend, "cat $GOOD > theirs; mv -f theirs $R");
}

TEST_F(StoreRights, AnAclThatDeniesWritingAlsoDeniesTouching) {
  in_store("touch -d @1000000000 $FILE; chmod 755 $BUCKET; setfacl -m u:2001:r $FILE");
  share();
  EXPECT_NE(as(kStranger, "touch $R").status, 0);
  EXPECT_EQ(in_store("stat -c %Y $FILE"), "1000000000\n");
  expect_done(kFriend, "touch -c $R");
}

TEST_F(StoreRights, DissolvingACollectionNeedsTheRightToEmptyItsDirectories) {
  const Names closed = {"a/data", "b/.storh", "c/segments"};
  for (const char* name : {"a", "b", "open"})
    in_store(fmt::format("mkdir -p {}/{{data/ab,.storh/writers}}", name));
  const OutsideLog log(root / "c");
  in_store("mkdir -p c/.storh/writers; chmod -R a+rwX a b c open; chmod 755 a/data b/.storh c/segments");
  share();
  const auto before = store_state(root, Aspect::kBytes);
  for (const std::string& directory : closed) {
    const char name = directory.front();
    expect_denied(fmt::format(R"(echo '{{"engine":"queue"}}' | tee ../{}/.collection.json)", name), EACCES);
    expect_denied(fmt::format("rmdir ../{}", name), EACCES);
  }
  EXPECT_EQ(changes_between(before, store_state(root, Aspect::kBytes)), "");
  expect_done(kStranger, "rmdir ../open");
}

/// Saves a description of `pages` with just this index.
std::string indexing_script(const std::string& index) {
  return fmt::format(R"(echo '{{"engine":"doc","indexes":[{}]}}' | tee .collection.json > /dev/null)", index);
}

TEST_F(StoreRights, AddingAnIndexNeedsTheRightToReadEveryRecordAndToWriteTheIndexes) {
  for (const std::uint64_t number : {3U, 4U})
    pages.put(nth_id(number), record_text(nth_id(number), R"({"pin":"swordfish"})"));
  const std::string holder = word(pages.path_of(nth_id(3)));
  for (const std::string& protection :
       Names{"chmod 600 pages/data/*/*", "chmod 600 " + holder, "setfacl -m u:2001:- " + holder,
             "chmod 700 pages/data", "chmod 700 $BUCKET", "chmod 755 pages/.storh/indexes",
             "setfacl -m u:2001:rx pages/.storh/indexes"}) {
    SCOPED_TRACE(protection);
    unmount();
    in_store("setfacl -Rb pages; chmod -R a+rwX pages; " + protection);
    share();
    expect_denied(indexing_script(R"({"field":"pin","unique":true})"), EACCES);
    EXPECT_THAT(seen_by(kStranger, "../.storhfs/{errors,status}"), Not(HasSubstr("swordfish")));
    expect_denied(indexing_script(R"({"field":"pin"})"), EACCES);
    expect_denied(indexing_script(R"({"field":"pin","range":true})"), EACCES);
    ASSERT_EQ(run("grep -r swordfish pages/.storh", root).output, "");
  }
  expect_done(kFriend, indexing_script(R"({"field":"pin"})"));
  EXPECT_THAT(in_store("grep -r swordfish pages/.storh"), HasSubstr("swordfish"));
}

TEST_F(StoreRights, AValueThatIsNotUniqueIsQuotedOnlyToThoseWhoMayReadItsRecords) {
  for (const std::uint64_t number : {3U, 4U}) {
    pages.put(nth_id(number), record_text(nth_id(number), R"({"pin":"swordfish"})"));
    in_store("setfacl -m u:2001:-,o:r " + word(pages.path_of(nth_id(number))));
  }
  share();
  EXPECT_NE(in_pages(indexing_script(R"({"field":"pin","unique":true})")).status, 0);
  for (const char* when : {"at once", "after a remount"}) {
    EXPECT_THAT(errors(), HasSubstr("swordfish")) << when;
    EXPECT_THAT(seen_by(kFriend, "../.storhfs/errors"), HasSubstr("swordfish")) << when;
    EXPECT_THAT(seen_by(kStranger, "../.storhfs/{errors,status}"), Not(HasSubstr("swordfish"))) << when;
    EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("swordfish"))) << when;
    share();
  }
}

TEST_F(StoreRights, AClashNamesTheOtherRecordOnlyToThoseWhoMayReadIt) {
  write_file(work / "clash", record_text(nth_id(1), R"({"slug":"page-0"})"));
  in_store("setfacl -m u:2001:- $FILE");
  share();
  expect_denied("cp $WORK/clash $OTHER", EBADMSG);
  const std::string holder(nth_id(0).text());
  EXPECT_THAT(seen_by(kFriend, "../.storhfs/errors"), HasSubstr(holder));
  EXPECT_THAT(seen_by(kStranger, "../.storhfs/errors"), HasSubstr(nth_id(1).file_name()));
  EXPECT_THAT(seen_by(kStranger, "../.storhfs/{errors,status}"), Not(HasSubstr(holder)));
}

TEST_F(StoreRights, ACorruptRecordIsQuotedOnlyToThoseWhoMayReadIt) {
  pages.put(nth_id(3), R"({"id":"swordfish","data":{}})");
  in_store("setfacl -m u:2001:-,o:r " + word(pages.path_of(nth_id(3))));
  share();
  EXPECT_NE(in_pages(indexing_script(R"({"field":"pin"})")).status, 0);
  do_in_pages("ls .where/pin/exists");
  EXPECT_THAT(seen_by(kFriend, "../.storhfs/errors"), HasSubstr("swordfish"));
  EXPECT_THAT(seen_by(kStranger, "../.storhfs/{errors,status}"), Not(HasSubstr("swordfish")));
  EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("swordfish")));
  pages.remove(nth_id(3));
}

TEST_F(StoreRights, ACopyIsNotForARecordsOwnerWhomItsBucketKeepsOut) {
  in_store("chown 2001 $FILE; chmod 750 $BUCKET");
  share();
  do_in_pages("echo junk | cat $R - > $WORK/junk; ! cp $WORK/junk $R; mv $R moved");
  EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("hunter2")));
  EXPECT_THAT(as(kFriend, "cat moved", "33").output, HasSubstr("hunter2"));
}

TEST_F(StoreRights, ACopyStaysWithAnOwnerWhoEntersAsAMemberOfTheGroup) {
  in_store("chown 0:33 . pages; chmod 770 . pages; chmod 600 $FILE");
  share();
  do_in_pages("sed -i.bak s/k0/k1/ $R; cp -p $R.bak $R");
  EXPECT_EQ(in_store("stat -c '%u:%g %a' $FILE"), "33:33 600\n");
}

TEST_F(StoreRights, ARecordThatIsMovedAsideAndBackLaterHasItsOwnRights) {
  in_store("chown 0:33 pages; chmod 770 pages; chmod 600 $FILE; setfacl -m u:2002:r $FILE");
  const std::string before = in_store("getfacl -np $FILE");
  share();
  do_in_pages("mv $R aside");
  share();
  ASSERT_FALSE(is_stored(0));
  do_in_pages("mv aside $R");
  EXPECT_EQ(in_store("getfacl -np $FILE"), before);
}

TEST_F(StoreRights, ALogsDescriptionShowsNoMoreThanEverySegmentAllows) {
  in_store("chmod 644 events/manifest.jsonc events/segments/*; chmod 640 events/segments/seg-000001.ndjson");
  share();
  const auto after = [&](const std::string& script) {
    do_in_pages("cd ../events; " + script);
    return in_store("stat -c %a events/manifest.jsonc events/segments/* | uniq");
  };
  EXPECT_EQ(stat_path(mnt / "events/.collection.json").permissions(), 0640);
  EXPECT_EQ(after("chmod 644 .collection.json"), "644\n");
  in_store("chmod 640 events/segments/seg-000001.ndjson");
  EXPECT_TRUE(eventually([&] { return stat_path(mnt / "events/.collection.json").permissions() == 0640; }));
  EXPECT_EQ(after("chmod 640 .collection.json"), "640\n");
}

TEST_F(StoreRights, ListingSnapshotsNeedsTheRightToEnterRoot) {
  in_store("setfacl -m u:2001:r .");
  share();
  fs::create_directory(mnt / ".snapshots/first");
  EXPECT_THAT(run(as_user(kStranger) + "ls mnt/.snapshots", work.path()).output, Not(HasSubstr("first")));
  EXPECT_EQ(run(as_user(kFriend) + "ls mnt/.snapshots", work.path()).output, "first\n");
}

TEST_F(StoreRights, ACopyStaysGuardedWhenRootIsOpenedUp) {
  in_store("chmod 770 .");
  share();
  do_in_pages("mv $R moved");
  unmount();
  in_store("chmod 777 .");
  share();
  EXPECT_EQ(seen_by(kStranger, "moved"), "");
  EXPECT_THAT(as(kFriend, "cat moved", "33").output, HasSubstr("hunter2"));
}

struct RecordProtection {
  const char* name;
  const char* script;  ///< Keeps the stranger from page 0, and lets the friend read it.
};

std::ostream& operator<<(std::ostream& out, const RecordProtection& protection) {
  return out << protection.name;
}

class CopiesOfARecord : public StoreRights, public testing::WithParamInterface<RecordProtection> {
 protected:
  void make_copies() const {
    do_in_pages(
        "set -e; ln $R linked; ln $R ../elsewhere; mkdir .hidden; ln $R .hidden/deep\n"
        "ln $R first; mv first renamed; ln linked twice\n"
        "{ cat $R; echo junk; } > $WORK/junk; ! cp $WORK/junk $R\n"
        "mv $R moved; cat moved >$R; sed -i.bak s/k0/k1/ $R");
  }
  void expect_guarded(const char* when) const {
    SCOPED_TRACE(when);
    for (const char* copy : {"linked", "../elsewhere", ".hidden/deep", "renamed", "twice", "moved", "$R.bak",
                             "../.storhfs/rejected/*"}) {
      EXPECT_EQ(seen_by(kStranger, copy), "") << copy;
      EXPECT_THAT(seen_by(0, copy), HasSubstr("hunter2")) << copy;
    }
    EXPECT_THAT(seen_by(kFriend, "../.storhfs/rejected/*"), HasSubstr("hunter2"));
    const std::string name = nth_id(0).file_name();
    EXPECT_THAT(seen_by(kStranger, "../.storhfs/errors"), Not(HasSubstr(name)));
    EXPECT_THAT(seen_by(kFriend, "../.storhfs/errors"), HasSubstr(name));
  }
};

TEST_P(CopiesOfARecord, AreGuardedLikeItEvenOnceItIsGone) {
  in_store(GetParam().script);
  share("allow_other");
  make_copies();
  EXPECT_THAT(as(kFriend, "ln $R theirs; cat theirs").output, HasSubstr("hunter2"));
  expect_guarded("at once");
  EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("hunter2")));
  do_in_pages("rm $R; sync .");
  expect_guarded("after the record's removal");
  share();
  expect_guarded("after a remount");
}

TEST_P(CopiesOfARecord, StayGuardedWhenItIsOpenedUp) {
  in_store(GetParam().script);
  share("allow_other");
  make_copies();
  unmount();
  in_store("setfacl -Rb pages; chmod -R a+rwX pages");
  share();
  expect_guarded("after a remount");
}

TEST_P(CopiesOfARecord, AreGuardedOnceItIs) {
  share("allow_other");
  make_copies();
  EXPECT_THAT(seen_by(kStranger, "linked"), HasSubstr("hunter2"));
  in_store(GetParam().script);
  expect_guarded("at once");
}

TEST_P(CopiesOfARecord, CannotBeLaunderedByRenamingOrLinking) {
  in_store(GetParam().script);
  share("allow_other");
  make_copies();
  for (const char* attempt :
       {"mv linked ../mine; cat ../mine", "ln renamed ../ours; cat ../ours", "mv $R.bak plain; cat plain",
        "mv .hidden ../.mine; cat ../.mine/deep", "mv moved $NEW || cat ../.storhfs/rejected/*",
        "mkdir ../own; mv twice ../own/$R; cat ../own/$R"}) {
    EXPECT_THAT(as(kStranger, attempt).output, Not(HasSubstr("hunter2"))) << attempt;
  }
}

TEST_P(CopiesOfARecord, ThatAnEditorWritesUnderItsNameAreGuardedToo) {
  in_store(GetParam().script);
  share();
  do_in_pages("umask 022; cat $R > $R~; cat $R > .$R.swp");
  for (const char* copy : {"$R~", ".$R.swp"}) {
    EXPECT_EQ(seen_by(kStranger, copy), "") << copy;
    EXPECT_THAT(seen_by(kFriend, copy), HasSubstr("hunter2")) << copy;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Behind, CopiesOfARecord,
    testing::Values(RecordProtection{"ItsAcl", "setfacl -m u:2001:- $FILE"},
                    RecordProtection{"ABucketsMode", "chown 2002 $BUCKET; chmod 700 $BUCKET"},
                    RecordProtection{"TheModeOfData", "chown 2002 pages/data; chmod 700 pages/data"},
                    RecordProtection{"TheAclOfData", "setfacl -m u:2001:- pages/data"},
                    RecordProtection{"TheCollectionsAcl", "setfacl -m u:2001:- pages"}),
    testing::PrintToStringParamName());

TEST_F(StoreRights, CopiesFromALogOrQueueAreGuardedLikeItsFiles) {
  in_store("chown 2002 events/segments; chmod 700 events/segments; setfacl -m u:2001:- jobs/queue.log");
  share();
  const std::string make =
      "ln $R linked; cat $R > notes; echo junk | cat $R - > $WORK/junk; ! cp $WORK/junk $R";
  do_in_pages(fmt::format("set -e; cd ../events; {0}; rm $R; cd ../jobs/pending; {0}; rm $R", make));
  for (const char* when : {"at once", "after a remount"}) {
    for (const char* copy : {"../events/linked", "../events/notes", "../jobs/pending/linked",
                             "../jobs/pending/notes", "../.storhfs/rejected/*"}) {
      EXPECT_EQ(seen_by(kStranger, copy), "") << copy << ' ' << when;
      EXPECT_THAT(seen_by(0, copy), HasSubstr("hunter2")) << copy << ' ' << when;
    }
    EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("hunter2"))) << when;
    share();
  }
}

TEST_F(StoreRights, TheScratchFilesOfOthersNeedAccessToData) {
  in_store("chown 2002 pages/data; chmod 700 pages/data");
  share();
  do_in_pages("umask 022; cat $R > sedAb12Cd");
  expect_denied("cat sedAb12Cd", EACCES);
  EXPECT_THAT(state_seen_by(kStranger), Not(HasSubstr("hunter2")));
  EXPECT_THAT(seen_by(kFriend, "sedAb12Cd"), HasSubstr("hunter2"));
  EXPECT_EQ(as(kStranger, "echo own > mine; cat mine").output, "own\n");
}

TEST_F(StoreRights, ScratchFilesNeedTheRightToWriteInTheStoresDirectory) {
  in_store("setfacl -m u:2001:rx pages");
  share();
  do_in_pages("umask 0; echo a > there; mkdir .there; echo b > ../outside");
  for (const char* attempt : {"echo x > new", "mkdir .new", "ln -s there new", "ln there new", "ln $R new",
                              "rm there", "rmdir .there", "mv there renamed", "mv there ../taken",
                              "mv ../outside brought", "echo x > .by/kind/k0/new"}) {
    expect_denied(attempt, EACCES);
  }
  EXPECT_EQ(do_in_pages("ls -A | grep -v '\\.json' | sort"), ".there\nthere\n");
  expect_done(kFriend, "echo x > new; mv there renamed; rm renamed; rmdir .there");
}

TEST_F(StoreRights, WhatRootHasReadIsNotOpenToOthersWhenOpensAreFree) {
  for (const char* protection : {"chmod 700 pages/data", "chmod 777 pages/data; setfacl -m u:2001:- $FILE"}) {
    in_store(protection);
    for (const char* who : {"allow_root", "allow_other"}) {
      SCOPED_TRACE(fmt::format("{} after {}", who, protection));
      share(fmt::format("ro,{},zero_open", who));
      mounted().expect_warning("zero_open is off");
      EXPECT_THAT(do_in_pages("ls -l; cat $R $R"), HasSubstr("hunter2"));
      expect_denied("cat $R", EACCES);
    }
  }
}

/// The daemon has a pid namespace of its own, where it cannot look up a caller's supplementary groups.
class CallersWithUnknownGroups : public StoreRights {
 protected:
  void SetUp() override {
    StoreRights::SetUp();
    if (!IsSkipped() && run("unshare -pf true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  }
  void share_after(const std::string& script) {
    unmount();
    in_store("setfacl -Rb pages; chmod -R a+rwX pages; " + script);
    share("allow_other", "unshare -pf --kill-child");
  }
};

TEST_F(CallersWithUnknownGroups, AreToldWhyTheirGroupDoesNotCount) {
  for (const auto& [protection, attempt] :
       {std::pair("chgrp 3001 pages/data; chmod 770 pages/data", "cat $R"),
        std::pair("chgrp 3001 pages/data; chmod 770 pages/data", "ls"),
        std::pair("chgrp 3001 $BUCKET; chmod 775 $BUCKET", "rm $R")}) {
    SCOPED_TRACE(attempt);
    share_after(protection);
    expect_denied(attempt, EACCES, "3001");
    EXPECT_THAT(mounted().daemon().output(), HasSubstr("pid namespace"));
    EXPECT_THAT(errors(), HasSubstr("pid namespace"));
    EXPECT_THAT(seen_by(kStranger, "../.storhfs/errors"), HasSubstr("pid namespace"));
  }
}

TEST_F(CallersWithUnknownGroups, DoNotEscapeAGroupThatIsShutOut) {
  for (const char* protection : {"chgrp 3001 pages/data; chmod 707 pages/data", "setfacl -m g:3001:- $FILE",
                                 "setfacl -m g:3001:- $BUCKET"}) {
    SCOPED_TRACE(protection);
    share_after(protection);
    expect_denied("cat $R", EACCES, "3001");
  }
}

TEST_F(CallersWithUnknownGroups, KeepWhatDoesNotDependOnThem) {
  for (const char* grant :
       {"true", "chown 2001 pages/data; chmod 700 pages/data", "chgrp 2001 pages/data; chmod 770 pages/data",
        "chmod 700 pages/data; setfacl -m u:2001:rwx pages/data"}) {
    SCOPED_TRACE(grant);
    share_after("chown 33:33 pages/data; " + std::string(grant));
    expect_done(kStranger, "ls; cat $R; cp $GOOD $R", "3001");
  }
}

}  // namespace
}  // namespace storhfs::test
