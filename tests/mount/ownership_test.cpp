#include <fmt/format.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// The store belongs to www-data, whose group may write. User 1234 is in that group, and 4321 is not.
class Owners : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    REQUIRE_ROOT();
    output_of("rm -r .storhfs; chown -R 33:33 .; chmod -R u=rwX,g=rwX,o=rX .", root);
  }

  Finished as(unsigned uid, const std::string& script) const {
    return in_pages(as_user(uid, uid == 1234 ? "33" : "") + "bash -ec " + word(script));
  }
  [[nodiscard]] std::string owner_and_mode(std::uint64_t number) const {
    return output_of("stat -c '%u:%g %a' " + word(pages.path_of(nth_id(number))));
  }
};

TEST_F(Owners, AMemberOfTheGroupCopiesInANewCollection) {
  output_of("chmod g+s .", root);
  output_of(prelude() + R"(mkdir -p from/{docs,jobs/{pending,processing,done}}
    cp $GOOD from/docs/$R; cp $GOOD from/jobs/pending/$R
    echo '{"engine":"queue"}' >from/jobs/.collection.json; chown -R 1234:33 from; chmod -R u=rwX,g=rwX,o=rX from)",
            work.path());
  mount("-o allow_other");
  for (const char* copy : {"rsync -a $WORK/from ..", "rsync -a $WORK/from/ ../from/", "cp -a $WORK/from ..",
                           "tar -C $WORK -c from | tar -C .. -x"}) {
    EXPECT_EQ(
        as(1234, fmt::format("umask 002; {}; diff -r -x .collection.json $WORK/from ../from", copy)).output,
        "")
        << copy;
    EXPECT_EQ(run(as_user(33) + "find from ! -readable -o ! -writable", root).output, "") << copy;
    // By the member, since someone else's removal of what diff has read would refuse the next copy once.
    EXPECT_EQ(as(1234, "rm -r ../from").output, "") << copy;
  }
}

TEST_F(Owners, AMembersDirectoryIsTheApplicationsIfTheGroupWouldNotLetThatIn) {
  output_of("chown 77 pages", root);
  mount("-o allow_other");
  EXPECT_EQ(as(1234, "mkdir open; mkdir -m 700 own; stat -c '%u:%g %a' open own").output,
            "77:33 775\n1234:33 700\n");
  output_of("chown 33 pages", root);
}

TEST_F(Owners, AScratchDirectoryKeepsItsMakerAndItsModeInTheStore) {
  mount("-o allow_other");
  const std::string describe = R"(; /bin/echo '{"engine":"doc"}' >.new/.collection.json)";
  for (const auto& [script, rights] :
       {std::pair<std::string, std::string>("mkdir .new; chmod 750 .new; mv .new new", "1234 750\n"),
        {"mkdir .new; chmod 750 .new; cp $R .new/" + describe, "1234 750\n"},
        {"mkdir -m 700 .new; cp $R .new/" + describe, "1234 700\n"},
        {"mkdir -m 770 .new; cp $R .new/; mkdir -m 700 .new/inner" + describe, "1234 770\n"}}) {
    EXPECT_EQ(as(1234, script).output, "") << script;
    const std::string name = fs::exists(root / "pages/new") ? "new" : ".new";
    EXPECT_EQ(output_of("stat -c '%u %a' " + name, root / "pages"), rights) << script;
    EXPECT_THAT(as(4321, "ls " + name).output, HasSubstr("Permission denied")) << script;
    EXPECT_EQ(as(1234, "rm -r " + name).output, "") << script;
  }
}

TEST_F(Owners, ARefusedMoveIntoTheStoreLeavesTheDirectoryThatItWasToReplace) {
  mount("-o allow_other").expect_warning("the store denies user 1234");
  do_in_pages("mkdir .new; chmod 707 .new");
  EXPECT_NE(as(1234, "mkdir target; mv -T .new target").status, 0);
  EXPECT_TRUE(fs::is_directory(root / "pages/target"));
}

TEST_F(Owners, AScratchDirectoryShutsOutTheSameUsersInTheStore) {
  mount("-o allow_other").expect_warning("the store denies user 33");
  const std::string describe = R"(/bin/echo '{"engine":"doc"}' >.collection.json)";
  EXPECT_EQ(as(33, "mkdir -m 750 .new; cd .new; echo mine >note; " + describe).output, "");
  EXPECT_EQ(stat_path(root / "pages/.new").permissions(), 0770);
  EXPECT_THAT(as(4321, "cat .new/note").output, HasSubstr("Permission denied"));

  EXPECT_EQ(as(1234, "mkdir -m 777 .open; mkdir -m 700 .open/own; echo mine >.open/own/note").output, "");
  EXPECT_NE(as(33, "cd .open; " + describe).status, 0);
  EXPECT_THAT(as(33, "cat .open/own/note").output, HasSubstr("Permission denied"));
  EXPECT_EQ(as(1234, "cat .open/own/note").output, "mine\n");
}

TEST_F(Owners, TheApplicationKeepsItsFiles) {
  mount("-o allow_other");
  write_file(work / "new", page_text(9, 9));
  EXPECT_EQ(
      as(1234, "umask 077; cat $WORK/new > $NEW; cat $GOOD > tmp; mv tmp $R; sed -i s/k0/k2/ $OTHER").output,
      "");
  do_in_pages("umask 077; rm $R; echo '// root' | cat $GOOD - > $R; sed -i s/status/title/ .collection.json");
  do_in_pages("mkdir ../fresh; cp $GOOD ../fresh/$R");
  EXPECT_EQ(output_of("find pages fresh -printf '%U:%G %m\\n' | sort -u", root), "33:33 664\n33:33 775\n");

  do_in_pages("chown 77:78 $R; chmod 604 $R; cp $GOOD $R");
  EXPECT_EQ(owner_and_mode(0), "77:78 604\n");
  do_in_pages("cp $OTHER tmp; chown 79 tmp; chmod 4640 tmp; mv tmp $OTHER");
  EXPECT_EQ(owner_and_mode(1), "79:33 640\n");
}

TEST_F(Owners, NobodyGainsARightAndRefusalsStayPrivate) {
  Mount& mounted = mount("-o allow_other");
  mounted.expect_warning("refused");
  mounted.expect_warning("denies user 1234");
  for (const char* attempt : {"cat $GOOD > $R", "rm -f $R", "touch scratch", "mkdir sub", "chmod 666 $R",
                              "echo > .collection.json"}) {
    EXPECT_THAT(
        as(4321, attempt).output,
        testing::HasSubstr(errno_text(std::string_view(attempt).starts_with("chmod") ? EPERM : EACCES)))
        << attempt;
  }
  fs::permissions(pages.path_of(nth_id(0)).parent_path(), fs::perms(0755));
  for (const char* attempt : {"rm -f $R", "mv $R away", "cp $GOOD tmp; mv -f tmp $R"}) {
    EXPECT_THAT(as(1234, attempt).output, HasSubstr("Permission denied")) << attempt;
  }
  EXPECT_EQ(stored(0), page_text(0));

  do_in_pages("chmod 660 $OTHER; ! echo secret > $OTHER");
  const std::string look = "cat ../.storhfs/errors; cat ../.storhfs/rejected/* || true";
  EXPECT_THAT(as(1234, look).output, HasSubstr("\nsecret\n"));
  EXPECT_THAT(as(4321, look + "; cat $STORE/.storhfs/re*/*").output, testing::Not(HasSubstr("secret")));
}

TEST_F(Owners, AnAclThatDeniesWritingAlsoDeniesTruncating) {
  const std::string padded = page_text(0) + "// padding\n";
  pages.put(nth_id(0), padded);
  const std::string file = word(pages.path_of(nth_id(0)));
  if (run("chown 33:33 " + file + "; chmod 664 " + file + "; setfacl -m u:1234:r " + file).status != 0)
    GTEST_SKIP() << "the filesystem has no ACLs";
  mount("-o allow_other").expect_warning("denies user 1234");
  EXPECT_THAT(as(1234, R"(perl -e 'truncate($ARGV[0], (-s $ARGV[0]) - 2) or die $!' $R)").output,
              HasSubstr("Permission denied"));
  EXPECT_EQ(stored(0), padded);
}

TEST_F(Owners, ADaemonThatMayNotChownKeepsGroupAndModeOrRefuses) {
  output_of("chmod 604 " + word(pages.path_of(nth_id(1))));
  const std::string put =
      R"(echo '{"slug":"x"}' | )" + as_user(1234, "33") + "/dev/fd/3 put root pages 3<" + program();
  const RecordId id = id_from(output_of(put, work.path()));
  EXPECT_EQ(output_of("stat -c '%u:%g %a' " + word(pages.path_of(id))), "1234:33 664\n");

  mount_with("setpriv --bounding-set=-chown --groups=33", "").expect_warning("lock them out");
  do_in_pages("cp $GOOD $R");
  EXPECT_EQ(owner_and_mode(0), "0:33 664\n");
  EXPECT_THAT(in_pages("echo '// x' | tee -a $OTHER").output, HasSubstr("Permission denied"));
  EXPECT_EQ(owner_and_mode(1), "33:33 604\n");
}

TEST_F(Owners, NobodySavesAScratchFileThatTheyMayNotRead) {
  REQUIRE_ROOT();
  output_of("chmod -R a+rwX root", work.path());
  mount("-o allow_other").expect_warning("may not read");
  do_in_pages(as_user(2001) + "install -m 600 $GOOD private");
  for (const char* target : {"$R", "$NEW"})
    EXPECT_THAT(in_pages(as_user(2002) + "mv -f private " + target).output,
                testing::HasSubstr("Permission denied"));
  EXPECT_EQ(stored(0), page_text(0));
  EXPECT_EQ(rejected(), "");
}

}  // namespace
}  // namespace storhfs::test
