#include <fmt/format.h>

#include "engine/util/scope_exit.h"
#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// `pages`, the log `events` and the queue `jobs` belong to user 33, and `archive` to user 44. All may read
/// them.
class PrivateRecords : public EditingTest {
 protected:
  static constexpr unsigned kOutsider = 2001;

  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    REQUIRE_ACLS(work.path());
    archive.put(nth_id(5));
    OutsideLog(root / "events").put(nth_id(9));
    queue_event(root / "jobs", "enqueue", nth_id(9), R"(,"payload":{"n":1})");
    output_of("rm -r .storhfs; chown -R 33:33 .; chown -R 44:44 archive; chmod -R u=rwX,go=rX .", root);
  }

  void share(const std::string& options = "") {
    mount("-o allow_other,unlink_delay=0" + options).expect_warning("");  // Denials are logged.
  }
  void run_all(const std::string& script) const { do_in_pages("set -e; umask 022; " + script); }
  [[nodiscard]] std::string rights_of(const std::string& file) const {
    return do_in_pages("sync ..; stat -c '%u:%g %a' " + file);
  }
  [[nodiscard]] bool reads(unsigned uid, const std::string& file) const {
    return in_pages(as_user(uid) + "cat " + file).status == 0;
  }
  void expect_not_permitted(const std::string& script, const std::string& remedy) const {
    EXPECT_THAT(in_pages(script).output, HasSubstr(errno_text(EPERM))) << script;
    EXPECT_THAT(errors(), HasSubstr(remedy)) << script;
  }

  OutsideWriter archive{root / "archive"};
};

/// The parameter takes $R from `pages` to `archive`.
class MovedRecords : public PrivateRecords, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Ways, MovedRecords,
                         testing::Values("mv $R ../archive/", "ln $R ../archive/",
                                         "mv $R t; mv t ../archive/$R",
                                         "mv $R ../archive/t; mv ../archive/{t,$R}"),
                         [](const auto& way) { return std::to_string(way.index); });

TEST_P(MovedRecords, KeepAPrivateModeAndGetTheNewOwner) {
  share();
  run_all(std::string("chmod 600 $R; ") + GetParam());
  EXPECT_EQ(rights_of("../archive/$R"), "44:33 600\n");
  EXPECT_EQ(run(as_user(44) + "cat " + word(archive.path_of(nth_id(0)))).output, page_text(0));
  run_all(std::string("R=$OTHER; chmod 640 $R; ") + GetParam());
  EXPECT_EQ(rights_of("../archive/$OTHER"), "44:44 640\n");
}

TEST_P(MovedRecords, KeepAnAclThatDenies) {
  share();
  run_all(std::string("setfacl -m u:2001:- $R; ") + GetParam());
  EXPECT_FALSE(reads(kOutsider, "../archive/$R"));
  EXPECT_TRUE(reads(2002, "../archive/$R"));
}

TEST_P(MovedRecords, WithOrdinaryRightsGetThoseOfTheNewCollection) {
  output_of("chmod -R go= pages; chmod g+w archive", root);
  share();
  run_all(GetParam());
  EXPECT_EQ(rights_of("../archive/$R"), "44:44 664\n");
}

/// The parameter shuts the outsider out of $R, and then removes $R. $F is its file in the store.
class OldCopies : public PrivateRecords, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Ways, OldCopies,
                         testing::Values("chmod 600 $R; rm $R", "setfacl -m u:2001:- $R; rm $R",
                                         "chmod 600 $F; rm $R", "chmod 600 $R; rm $F",
                                         "install -m 600 $R t; mv t $R; sync .; rm $F",
                                         "chmod 600 $F; mv $R ../archive/", "chmod 700 .; rm -r ../pages",
                                         "chmod 700 ${F%/*}; rm -r ../pages",
                                         "chmod 700 .; rm -r ${F%/data/*}"),
                         [](const auto& way) { return std::to_string(way.index); });

TEST_P(OldCopies, GoByTheLastRightsOfARecordThatIsGone) {
  share();
  run_all("mkdir ../.snapshots/s; ln $R ../archive/copy; cp $GOOD $R; sync .");
  const auto read_by = [&](unsigned uid) {
    return run(as_user(uid) + "bash -c " +
                   word(prelude() + "cat .snapshots/s/pages/{$R,.export.jsonl} pages/.versions/$R/* "
                                    "archive/copy; ../storhfs history . --diff"),
               mnt)
        .output;
  };
  output_of("cp " + program() + " .", work.path());
  const std::string secret = "page-0";
  ASSERT_THAT(read_by(kOutsider), HasSubstr(secret));
  run_all(fmt::format("F={}; {}; sync {}", word(pages.path_of(nth_id(0))), GetParam(), word(mnt)));
  share();
  EXPECT_THAT(read_by(kOutsider), Not(HasSubstr(secret)));
  EXPECT_THAT(read_by(33), HasSubstr(secret));
  output_of("[[ ! -e root/pages ]] || ./storhfs reindex root pages",
            work.path());  // rm has left the indexes.
}

TEST_F(PrivateRecords, ThatWereOpenedAgainHaveOpenOldCopies) {
  share();
  run_all("mkdir ../.snapshots/s; chmod 600 $R; chmod 644 $R; rm $R; sync .");
  EXPECT_TRUE(reads(kOutsider, "../.snapshots/s/pages/$R"));
}

TEST_F(PrivateRecords, OfAPrivateStoreLeaveNoNoteOfTheirRights) {
  output_of("chmod -R o= .", root);
  share();
  run_all("rm $R; sync .");
  EXPECT_FALSE(fs::exists(root / ".storhfs/last-rights"));
}

TEST_F(PrivateRecords, KeepTheOldCopiesOfARemovedLogOrQueueClosed) {
  share();
  run_all("cd ..; mkdir .snapshots/s; chmod 600 {events,jobs}/.collection.json; rm -r events jobs");
  for (const std::string directory : {"events/", "jobs/pending/"}) {
    const std::string copy = "../.snapshots/s/" + directory + nth_id(9).file_name();
    EXPECT_FALSE(reads(kOutsider, copy)) << copy;
    EXPECT_TRUE(reads(33, copy)) << copy;
  }
}

TEST_F(PrivateRecords, ComeBackPrivateAfterARemoval) {
  for (const char* options : {"", ",commit=batch"}) {
    share(options);
    run_all("sed -i s/k0/k1/ $R; chmod 600 $R; chown 77 $R; setfacl -m u:2001:- $OTHER");
    for (const char* script :
         {"rm $R; cp .deleted/$R .", "rm $R; set -- .versions/$R/*; cat $1 >$R",
          "rm $R; cp .deleted/$R t; mv t $R", "cp .export.jsonl $WORK/rows; rm $R; $S import . <$WORK/rows",
          "rm $R; sync .; $S import $STORE pages <$WORK/rows"}) {
      run_all(fmt::format("S={}; {}", program(), script));
      EXPECT_EQ(rights_of("$R"), "77:33 600\n") << script << options;
    }
    run_all("rm $OTHER");
    share(options);
    run_all("cp .deleted/$OTHER .; sync .");
    EXPECT_FALSE(reads(kOutsider, "$OTHER"));
    EXPECT_TRUE(reads(2002, "$OTHER"));
    run_all("setfacl -b $OTHER; setfacl -m u:2003:rw $OTHER; rm $OTHER; cp .deleted/$OTHER .; sync .");
    EXPECT_TRUE(reads(2002, "$OTHER")) << "an ACL that only grants makes no record private";
    run_all("chmod 644 $R; rm $R; cp .deleted/$R .");
    EXPECT_EQ(rights_of("$R"), "33:33 644\n");
  }
}

TEST_F(PrivateRecords, ComeBackPrivateByAnImportThatRacesTheirRemoval) {
  for (int round = 0; round < 6; ++round) {
    share(",unlink_delay=1");
    run_all(
        fmt::format("chmod 600 $R; cp .export.jsonl $WORK/rows; rm $R; {} import . $WORK/rows", program()));
    ASSERT_EQ(rights_of("$R"), "33:33 600\n") << round;
    unmount();
    fs::remove_all(root / ".storhfs/history");  // Or the last round's removal would tell.
  }
}

TEST_F(PrivateRecords, CannotBeMovedIntoALogOrQueueThatOthersRead) {
  share();
  run_all("chmod 600 $R; setfacl -m u:2001:- $OTHER; ln $R t");
  for (const auto& [collection, target] : {std::pair("events", "../events"), {"jobs", "../jobs/pending"}}) {
    const std::string remedy = fmt::format("{}/.collection.json", collection);
    for (const char* move : {"mv $R $T/", "mv $OTHER $T/", "ln $R $T/", "mv t $T/$R"})
      expect_not_permitted(fmt::format("T={}; {}", target, move), remedy);
    EXPECT_EQ(do_in_pages(fmt::format("cat {}/.count", target)), "1\n");
    run_all(fmt::format("chmod 600 ../{}; ln $R {}/", remedy, target));
  }
  EXPECT_EQ(rejected(), "");
}

TEST_F(PrivateRecords, CannotBeCopiedWithTheirModeIntoALogOrQueueThatOthersRead) {
  for (const auto& [collection, target] : {std::pair("events", "../events"), {"jobs", "../jobs/pending"}}) {
    share();
    run_all("chmod 600 $R");
    const std::string remedy = fmt::format("{}/.collection.json", collection);
    for (const char* copy :
         {"cp -p $R $T/", "rsync -a $R $T/", "cp -p $R $WORK; mv $WORK/$R $T/", "install -m 600 $R $T/"}) {
      expect_not_permitted(fmt::format("T={}; {}", target, copy), remedy);
      EXPECT_EQ(do_in_pages(fmt::format("cat {}/.count", target)), "1\n") << copy;
    }
    EXPECT_THAT(in_pages(as_user(kOutsider) + "cat ../.storhfs/rejected/*").output, Not(HasSubstr("slug")));
    expect_not_permitted(fmt::format("rsync -a --inplace $R {}/", target), remedy);
    run_all(
        fmt::format("T={}; cp -p $OTHER $T/; rsync -aI --inplace $OTHER $T/; chmod 600 ../{}; cp -p $R $T/",
                    target, remedy));
  }
}

TEST_F(PrivateRecords, StayPrivateWithToolsThatOnlyAskForAModeAtTheCreation) {
  for (const char* options : {"", ",commit=batch"}) {
    share(options);
    run_all("chmod 600 $R; chmod 640 $OTHER; rm -rf ../copied; mkdir ../copied");
    for (const char* copy : {"cp $R $OTHER ../copied", "umask 077; cp $R $OTHER ../copied",
                             "tar c $R $OTHER | tar x -C ../copied",
                             "cat $R >../copied/$R; cat $OTHER >../copied/$OTHER; chmod 644 ../copied/*; tar "
                             "c $R $OTHER | tar x -C ../copied"}) {
      run_all(copy);
      EXPECT_EQ(rights_of("../copied/$R ../copied/$OTHER"), "33:33 600\n33:33 640\n") << copy << options;
      run_all("chmod 644 ../copied/*; rm ../copied/*; sync ..");
    }
    run_all("umask 077; cat $R >../copied/$R");
    EXPECT_EQ(rights_of("../copied/$R"), "33:33 644\n") << "a umask is no choice";
  }
}

TEST_F(PrivateRecords, StayPrivateInABatchWhenTarOpensTheirDirectory) {
  share(",commit=batch");
  run_all("chmod 600 *; cd ..; mkdir copied; tar c pages | tar x -C copied");
  EXPECT_EQ(rights_of("../copied/pages/*"), "33:33 600\n33:33 600\n33:33 600\n");
}

TEST_F(PrivateRecords, OfALogOrQueueStayPrivateInACopyByTar) {
  share();
  run_all(
      "cd ..; chmod 600 {events,jobs}/.collection.json; mkdir copied; tar c events jobs | tar x -C copied");
  for (const char* record : {"../copied/events/$NEW", "../copied/jobs/pending/$NEW"}) {
    EXPECT_FALSE(reads(kOutsider, record)) << record;
    EXPECT_TRUE(reads(33, record)) << record;
  }
}

TEST_F(PrivateRecords, StayPrivateOnTheWayOutOfALog) {
  share();
  run_all("chmod 600 ../events/.collection.json; mv ../events/$NEW ../archive/");
  EXPECT_EQ(rights_of("../archive/$NEW"), "44:33 600\n");
}

TEST_F(PrivateRecords, StayPrivateWhenTheirMoveIsRefused) {
  share();
  run_all(R"(echo '{"engine":"doc","schema":{"required":["lacking"]}}' >../archive/.collection.json
    chmod 600 $R; setfacl -m u:2001:- $OTHER)");
  EXPECT_THAT(in_pages("mv $R $OTHER ../archive/").output, HasSubstr(errno_text(EBADMSG)));
  EXPECT_EQ(list_names(mnt / ".storhfs/rejected").size(), 2);
  EXPECT_THAT(in_pages(as_user(kOutsider) + "cat ../.storhfs/rejected/*").output, Not(HasSubstr("slug")));
}

TEST_F(PrivateRecords, StayPrivateWhenTheirCollectionBecomesALogOrQueue) {
  share();
  run_all(R"(mkdir ../log ../queue; mkdir -m 700 ../queue/pending; cp $R ../log/; cp $R ../queue/pending/
    chmod 600 ../log/$R; for e in log queue; do echo "{\"engine\":\"$e\"}" >../$e/.collection.json; done)");
  for (const char* record : {"../log/$R", "../queue/pending/$R"}) {
    EXPECT_FALSE(reads(kOutsider, record)) << record;
    EXPECT_TRUE(reads(33, record)) << record;
  }
}

TEST_F(PrivateRecords, ALogOrQueueRefusesToChangeTheRightsOfOneRecord) {
  for (const auto& [collection, target] : {std::pair("events", "../events"), {"jobs", "../jobs/pending"}}) {
    for (const char* change :
         {"chmod 600 $NEW", "chmod 666 $NEW", "chown 77 $NEW", "chgrp 77 $NEW", "setfacl -m u:2001:- $NEW",
          "echo \"$(<$NEW)\" >$NEW; exec chmod 600 $NEW", "cp $NEW t; chmod 600 t; mv t $NEW"}) {
      share();
      expect_not_permitted(fmt::format("cd {}; {}", target, change),
                           fmt::format("{}/.collection.json", collection));
    }
    run_all(
        fmt::format("cd {}; chmod 644 $NEW; chown 33:33 $NEW; touch $NEW; sed -i s/1}}/2}}/ $NEW", target));
  }
  share();
  expect_not_permitted("chmod 700 ../jobs/pending", "jobs/.collection.json");
  run_all("chmod -R o= ../events ../jobs; chown -R 44:44 ../events ../jobs");
  EXPECT_EQ(rights_of("../events/$NEW ../jobs/pending/$NEW"), "44:44 640\n44:44 640\n");
}

TEST_F(PrivateRecords, ALineInErrorsThatQuotesAUserIsForThemAndRoot) {
  output_of("chmod 777 .", root);
  share();
  const auto errors_of = [&](unsigned uid) {
    return in_pages(as_user(uid) + "cat ../.storhfs/errors").output;
  };
  for (const char* typed :
       {"ls .by/slug/ann@example.com/.since/yesterday", "ls .where/ann@example.com/like",
        "ls .by/slug/ann@example.com/.pretty/.first", "mkdir '../.snapshots/.ann@example.com'"}) {
    share();
    EXPECT_NE(in_pages(typed).status, 0) << typed;
    EXPECT_THAT(errors(), HasSubstr("ann@")) << typed;
    EXPECT_THAT(errors_of(kOutsider), Not(HasSubstr("ann@"))) << typed;
    EXPECT_NE(in_pages(as_user(2002) + typed).status, 0) << typed;
    EXPECT_THAT(errors_of(2002), HasSubstr("ann@")) << typed;
    EXPECT_THAT(errors_of(kOutsider), Not(HasSubstr("ann@"))) << typed;
  }
}

TEST_F(PrivateRecords, ScratchFilesStayPrivateWhenTheirDirectoryBecomesAState) {
  share();
  run_all(R"(mkdir ../q; cd ../q; mkdir -m 700 pending done; cp $GOOD pending/$R; mkdir pending/.inner
    for file in pending/note pending/.inner/note done/note; do echo mine >$file; done
    echo '{"engine":"queue"}' >.collection.json; chmod 644 .collection.json)");
  for (const char* when : {"at once", "after a remount"}) {
    EXPECT_TRUE(reads(kOutsider, "../q/pending/$R")) << when;
    for (const char* file : {"../q/pending/note", "../q/pending/.inner/note", "../q/done/note"}) {
      EXPECT_FALSE(reads(kOutsider, file)) << file << ' ' << when;
      EXPECT_TRUE(reads(0, file)) << file << ' ' << when;
    }
    share();
  }
}

TEST_F(PrivateRecords, TheRightsThatAScratchFileWasGivenOutlastARemount) {
  share();
  run_all(R"(cp $R mode; chmod 640 mode; chown 77 mode; cp $OTHER acl; setfacl -m u:2001:- acl
    (umask 077; cat ../events/$NEW >plain); mkdir .directory; chmod 711 .directory)");
  share();
  expect_not_permitted("mv mode ../events/$R", "events/.collection.json");
  run_all("mv mode $R; mv acl $OTHER; mv plain $NEW; mv .directory directory");
  EXPECT_EQ(rights_of("$R $NEW directory"), "77:33 640\n33:33 644\n33:33 711\n");
  EXPECT_FALSE(reads(kOutsider, "$OTHER"));
}

TEST_F(PrivateRecords, StayPrivateOnAFilesystemWithoutExtendedAttributes) {
  if (run("mkdir ram; mount -t ramfs ramfs ram", work.path()).status != 0)
    GTEST_SKIP() << "ramfs cannot be mounted";
  const ScopeExit unmount_ram([&] { std::ignore = run("umount ram", work.path()); });
  output_of("cp -r root/pages ram/; chmod -R u=rwX,go=rX ram", work.path());
  const fs::path other = work / "other";
  {
    const Mount first(work / "ram", other);
    output_of(prelude() + "cp $R t; chmod 600 t; umask 077; cat $OTHER >u; mv u $OTHER", other / "pages");
  }
  const Mount second(work / "ram", other);
  EXPECT_EQ(output_of(prelude() + "mv t $R; stat -c %a $R $OTHER", other / "pages"), "600\n644\n");
}

}  // namespace
}  // namespace storhfs::test
