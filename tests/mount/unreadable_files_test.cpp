#include <nlohmann/json.hpp>
#include "tests/support/application.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// The commands run as the store's owner, to whom some files are closed.
class UnreadableFiles : public ApplicationTest {
 protected:
  [[nodiscard]] Finished command(const std::string& words) const {
    return run((::geteuid() == 0 ? as_user(kApplicationUid) : "") + "/dev/fd/3 " + words + " 3<" + program(),
               work.path());
  }
  void TearDown() override {
    output_of("chmod -R u+rwX .", root);
    ApplicationTest::TearDown();
  }
};

TEST_F(UnreadableFiles, VerifyReportsALockFileThatCannotBeOpened) {
  const fs::path lock = root / "pages/.storh/write.lock";
  fs::permissions(lock, fs::perms::none);
  const Finished closed = command("verify root");
  EXPECT_EQ(closed.status, 1);
  EXPECT_EQ(closed.output,
            "cannot open pages/.storh/write.lock: Permission denied\npages: 1 problem, 3 records\n");
  fs::remove(lock);
  fs::create_directory(lock);
  EXPECT_THAT(command("verify root").output, HasSubstr("write.lock is not a regular file"));
  fs::remove(lock);
}

TEST_F(UnreadableFiles, VerifyNamesAClosedDirectoryThatMayBeACollection) {
  for (const std::string name : {"closed", ".closed"}) {
    fs::create_directory(root / name);
    fs::permissions(root / name, fs::perms::none);
    const Finished verify = command("verify root");
    EXPECT_EQ(verify.status, 1);
    EXPECT_THAT(verify.output, HasSubstr(name + " is left out"));
    fs::remove(root / name);
  }
}

TEST_F(UnreadableFiles, VerifyAndStatsReportARecordOrABucketAndGoOn) {
  const std::string second = stored(1);
  write_file(pages.path_of(nth_id(1)), page_text(1, 5));  // Its index entries are wrong now.
  for (const fs::path& closed : {pages.path_of(nth_id(0)), pages.path_of(nth_id(0)).parent_path()}) {
    fs::permissions(closed, fs::perms::none);
    const std::string denial = closed.lexically_relative(root).string() + ": Permission denied";
    const Finished verify = command("verify root");
    EXPECT_EQ(verify.status, 1);
    EXPECT_THAT(verify.output, HasSubstr(denial));
    EXPECT_THAT(verify.output, HasSubstr("lacks record " + nth_id(1).text()));
    EXPECT_THAT(verify.output, testing::Not(HasSubstr("lists record " + nth_id(0).text())));

    const Finished stats = command("stats root --json 2>complaints");
    EXPECT_EQ(stats.status, 1);
    EXPECT_EQ(nlohmann::json::parse(stats.output)["collections"][0]["records"], 2);
    EXPECT_THAT(read_file(work / "complaints"), HasSubstr(denial));

    // It may be sound, so it is neither quarantined nor dropped from the indexes.
    EXPECT_THAT(command("repair root pages").output, HasSubstr(denial));
    EXPECT_THAT(command("reindex root pages").output, HasSubstr(denial));
    fs::permissions(closed, fs::perms::owner_all);
  }
  write_file(pages.path_of(nth_id(1)), second);
}

}  // namespace

}  // namespace storhfs::test
