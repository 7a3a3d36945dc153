#include "engine/documents/index/range_lines.h"
#include "engine/format/document_paths.h"
#include "tests/support/indexed_store.h"
#include "tests/support/mount.h"

#include <gmock/gmock.h>

#include <fmt/format.h>
#include <csignal>

namespace storhfs::test {
namespace {

/// A store that a release wrote, with what that release showed of it. See tests/fixtures.
class ReleasedStore : public MountTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    fs::remove_all(root);
    output_of("tar xf " + word(source_dir() / "tests/fixtures" / (GetParam() + ".tar.gz")), work.path());
  }
  std::string differences(const std::string& expected, const std::string& shown) {
    return run("diff -r --no-dereference expected/" + expected + " mnt/" + shown, work.path()).output;
  }
};

INSTANTIATE_TEST_SUITE_P(Format, ReleasedStore, testing::Values("format-1"),
                         [](const auto& format) { return format.param.substr(format.param.find('-') + 1); });

TEST_P(ReleasedStore, ShowsItsRecordsScratchFilesSnapshotsAndRefusals) {
  mount();
  EXPECT_EQ(differences("mount", ""), "");
  EXPECT_EQ(differences("snapshots", ".snapshots"), "");
  EXPECT_EQ(differences("rejected", ".storhfs/rejected"), "");
  EXPECT_EQ(differences("errors", ".storhfs/errors"), "");
  EXPECT_EQ(list_names(mnt / ".snapshots"), Names({"after", "before"}));
  EXPECT_THAT(list_names(mnt / ".storhfs/rejected"), testing::SizeIs(1));
}

TEST_P(ReleasedStore, HasItsUnfinishedJournalCarriedOut) {
  ASSERT_THAT(store_problems(root, "pages", false), testing::Not(testing::IsEmpty()));
  mount();
  EXPECT_EQ(read_file(mnt / "pages/.by/slug/start/.count"), "1\n");
  unmount();
  for (const char* collection : {"pages", "shop/products", "events", "jobs"})
    EXPECT_THAT(store_problems(root, collection), testing::IsEmpty()) << collection;
  EXPECT_EQ(output_of("find . -name '.storhfs-*.new' -o -path './.storhfs/journal/*'", root), "");
}

TEST_P(ReleasedStore, EndsCleanlyOnASignalAfterItsJournalWasCarriedOut) {
  // Replacing this torn file starts a thread before the daemon waits for signals.
  write_file(root / DocumentPaths("pages").entries() / RangeFiles("publishedAt").delta, R"({"key":")");
  Process& daemon = mount("-o commit=batch").daemon();
  const std::string text = record_text(nth_id(7), R"({"slug":"unsynced"})");
  write_file(shown(nth_id(7)), text);
  daemon.signal(SIGTERM);
  EXPECT_EQ(daemon.wait().status, 0);
  EXPECT_FALSE(is_mounted(mnt));
  EXPECT_EQ(read_file(pages.path_of(nth_id(7))), text);
}

TEST_P(ReleasedStore, TakesEveryKindOfChange) {
  mount();
  output_of(R"(sed -i 's/"Page 0"/"Start"/' pages/.by/slug/start/*; rm events/.first/1/* pages/notes.txt
               mv jobs/pending/.first/1/* jobs/done/; rm .storhfs/rejected/*; sync .
               rmdir .snapshots/before; mkdir .snapshots/new)",
            mnt);
  EXPECT_EQ(read_file(mnt / ".snapshots/new/pages/.by/title/Start/.count"), "1\n");
  EXPECT_EQ(read_file(mnt / "events/.count"), "48\n");
  EXPECT_EQ(read_file(mnt / "jobs/done/.count"), "3\n");
  EXPECT_EQ(differences("snapshots/after", ".snapshots/after"), "");
}

class ReleasedHistory : public ReleasedStore {};
INSTANTIATE_TEST_SUITE_P(Format, ReleasedHistory, testing::Values("history-1"),
                         [](const auto& format) { return format.param.substr(format.param.find('-') + 1); });

TEST_P(ReleasedHistory, ReadsAsItDidAndCanBeUndone) {
  mount();
  EXPECT_EQ(output_of(program() + " history mnt --json --diff", work.path()),
            read_file(work / "expected/history.json"));
  // The fourth operation has finished a job, which comes back only by its id.
  output_of("undo() { " + program() + R"( undo mnt "$@"; }
            for _ in 1 2 3; do undo --user root; done; undo --op 79b4aea84ed14442; for _ in 1 2; do undo --user root; done)",
            work.path());
  EXPECT_EQ(differences("start", ""), "");
}

class ReleasedBackup : public ReleasedStore {
 protected:
  void expect_restores_the_store() {
    output_of(fmt::format("rm -rf restored; {0} verify backup && {0} restore backup restored", program()),
              work.path());
    const Mount restored(work / "restored", work / "restored.mnt", "");
    EXPECT_EQ(run("diff -r mnt restored.mnt", work.path()).output, "");
  }
};
INSTANTIATE_TEST_SUITE_P(Format, ReleasedBackup, testing::Values("backup-0", "backup-1"),
                         [](const auto& format) { return format.param.substr(format.param.find('-') + 1); });

TEST_P(ReleasedBackup, RestoresAndIsCarriedOn) {
  mount();
  expect_restores_the_store();
  for (int night = 0; night < 2; ++night) {
    output_of(
        R"(sed -i 's/"title":"/&A/' pages/*; rm {pages,events}/.first/1/*; mv jobs/pending/.first/1/* jobs/done/)",
        mnt);
    EXPECT_EQ(output_of(program() + " backup --incremental nightly mnt backup --delete", work.path()), "");
    EXPECT_THAT(list_names(mnt / ".snapshots"),
                testing::ElementsAre(testing::StartsWith("incremental-nightly@")));
    EXPECT_THAT(read_file(work / "backup/.storhfs-backup.json"),
                testing::ContainsRegex(R"("finished": ?true)"));
    expect_restores_the_store();
  }
}

}  // namespace
}  // namespace storhfs::test
