#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class BindMounts : public WholeStoreTest {
 protected:
  void SetUp() override {
    if (run("unshare -m true").status != 0) GTEST_SKIP() << "cannot make a mount namespace";
    WholeStoreTest::SetUp();
  }

  /// With `part` of the mount bound to "b b".
  [[nodiscard]] Finished with_bound(const std::string& part, const std::string& script) const {
    return attempt("export R; mkdir -p 'b b'; unshare -m bash -ec " +
                   word("mount --bind mnt/" + part + " 'b b'; " + script));
  }
  /// The same, where nothing else of the mount is in sight.
  [[nodiscard]] Finished with_only(const std::string& part, const std::string& script) const {
    return with_bound(part, "umount mnt; " + script);
  }
};

TEST_F(BindMounts, CommandsUseTheWholeMountIfItIsInReach) {
  const std::string before = stored(0);
  const Finished done = with_bound("pages", "cp good 'b b'/$R; storhfs history 'b b'; storhfs undo 'b b'/$R");
  EXPECT_EQ(done.status, 0) << done.output;
  EXPECT_THAT(done.output, HasSubstr("updated 1 record"));
  EXPECT_EQ(stored(0), before);
  EXPECT_THAT(with_bound("pages", "storhfs status 'b b'").output,
              HasSubstr("name the mount of the whole store"));
  EXPECT_THAT(with_bound("pages", "mount -o remount,bind,ro 'b b'; storhfs update 'b b' --set x=1").output,
              HasSubstr("is mounted read-only"));
}

TEST_F(BindMounts, APartThatIsAloneInSightGivesCommandsThatPartAlone) {
  const Finished done =
      with_only("crm", "storhfs update 'b b/people' --set x=1; storhfs history --json 'b b'");
  EXPECT_EQ(done.status, 0) << done.output;
  EXPECT_THAT(done.output, testing::AllOf(HasSubstr("people"), Not(HasSubstr("pages"))));
  EXPECT_EQ(read_file(mnt / "crm/people/.by/x/1/.count"), "5\n");

  EXPECT_EQ(with_only("crm", "ls -A 'b b/.storhfs'").output, "");
  EXPECT_EQ(with_only("crm", "storhfs update 'b b/pages' --set x=1").status, 1);
  const Finished refused = with_only("crm", "storhfs export 'b b'");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("where the whole mount is in reach"));
  EXPECT_THAT(with_only("pages/.last/1", "storhfs history 'b b'").output, HasSubstr("bind a collection"));
}

TEST_F(BindMounts, UnmountSaysThatTheDaemonGoesOn) {
  const Finished done = with_bound("pages", "storhfs unmount mnt; storhfs unmount 'b b'");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.output, HasSubstr("mnt is unmounted, but its daemon goes on"));
}

}  // namespace
}  // namespace storhfs::test
