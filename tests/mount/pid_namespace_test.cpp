#include <fmt/format.h>

#include <csignal>

#include "tests/support/editing.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// The daemon has a pid namespace of its own, as in a container, so every request comes from pid 0.
class CallersWithoutPid : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    const std::string launcher = "unshare -pf --mount-proc --kill-child";
    if (run(launcher + " true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
    const pid_t parent = mount_with(launcher, "").daemon().pid();
    daemon_ = std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", parent)));
    // The mount exists only in the daemon's mount namespace, and only the daemon can end it.
    mnt = fmt::format("/proc/{}/root{}", parent, mnt.string());
  }

  void TearDown() override {
    if (daemon_ > 0 && mounted().daemon().running()) ::kill(daemon_, SIGTERM);
    EditingTest::TearDown();
  }

  [[nodiscard]] pid_t daemon() const { return daemon_; }

 private:
  pid_t daemon_ = 0;
};

TEST_F(CallersWithoutPid, DoNotSeeEachOthersNewRecords) {
  Process reader(prelude() + "until [ -e $WORK/written ]; do sleep 0.01; done; cat $NEW", mnt / "pages");
  OpenFile draft(shown(nth_id(9)), O_WRONLY | O_CREAT);
  ASSERT_EQ(draft.write(page_text(9)), 0);
  write_file(work / "written", "");
  EXPECT_THAT(reader.wait().output, HasSubstr("No such file"));
  EXPECT_EQ(draft.close(), 0);
  EXPECT_EQ(do_in_pages("cat $NEW"), page_text(9));
}

TEST_F(CallersWithoutPid, SaveAsAGroup) {
  write_file(work / "new", page_text(9));
  do_in_pages("{ head -c 20 $GOOD; tail -c +21 $GOOD; } > $R");
  do_in_pages("{ head -c 20 $WORK/new; tail -c +21 $WORK/new; } > $NEW");
  EXPECT_EQ(stored(0), good);
  EXPECT_EQ(stored(9), page_text(9));
  EXPECT_EQ(errors(), "");
}

TEST_F(CallersWithoutPid, AreToldOfAFileThatIsCutShort) {
  mounted().expect_warning("the file ends");
  write_file(work / "short", good.substr(0, 20));
  const Finished copied = in_pages("cp $WORK/short $R");
  EXPECT_NE(copied.status, 0);
  EXPECT_THAT(copied.output, HasSubstr("Bad message"));
  EXPECT_THAT(errors(), HasSubstr("the file ends"));
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(CallersWithoutPid, UnpackADescriptionOverAnother) {
  write_file(work / "packed/.collection.json", R"({"engine":"doc","indexes":[{"field":"title"}]})");
  write_file(work / "packed" / nth_id(0).file_name(), good);
  do_in_pages("tar -C $WORK/packed -cf $WORK/tar .collection.json $R; tar -xf $WORK/tar");
  EXPECT_THAT(read_file(mnt / "pages/.collection.json"), HasSubstr("title"));
  EXPECT_EQ(stored(0), good);
}

TEST_F(CallersWithoutPid, ShareNoOperation) {
  const std::string undo =
      fmt::format("nsenter -t {} -m -p {} undo {} >/dev/null", daemon(), program(), word(work / "mnt"));
  do_in_pages("sed -i s/page-0/first/ $R; perl -pi -e s/page-1/second/ $OTHER; mkdir ../to; mv $R ../to");
  do_in_pages(undo + "; ! test -e ../to/$R");
  EXPECT_THAT(stored(1), HasSubstr("second"));
  do_in_pages(undo);
  EXPECT_THAT(stored(0), HasSubstr("first"));
  EXPECT_EQ(stored(1), page_text(1));
}

/// As for a command that enters a container: the processes can be seen, and their session's leader cannot.
using SessionWithoutLeader = EditingTest;

TEST_F(SessionWithoutLeader, KeepsWhatItHoldsAcrossARemount) {
  REQUIRE_ROOT();
  if (run("unshare -pf --mount-proc true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  write_file(work / "script", fmt::format(R"(set -e; mkdir mnt; trap '{0} unmount mnt' EXIT
    {0} root mnt; cat mnt/pages/$R > old; {0} unmount mnt
    {0} root mnt; setsid -w cp $GOOD mnt/pages/$R; ! cp old mnt/pages/$R)",
                                          program()));
  EXPECT_THAT(output_of(prelude() + "unshare -pf --mount-proc bash script 2>&1", work.path()),
              HasSubstr("Bad message"));
  EXPECT_EQ(stored(0), good);
}

}  // namespace
}  // namespace storhfs::test
