#include <fcntl.h>
#include <atomic>
#include <future>
#include <random>

#include "tests/support/open_file.h"
#include "tests/support/storh.h"
#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class AnyOrder : public WholeStoreTest {
 protected:
  void SetUp() override {
    WholeStoreTest::SetUp();
    if (!IsSkipped()) shell("storhfs-backup mnt backup --quiet; mkdir copy");
  }

  /// Copies the backup's files in this order, making directories as they are needed.
  void copy_files(const Names& files, const fs::path& target, std::size_t threads) const {
    std::atomic<std::size_t> next = 0;
    const auto copy_some = [&] {
      for (std::size_t number = next++; number < files.size(); number = next++) {
        const fs::path from = work / "backup" / files[number];
        const fs::path to = target / files[number];
        fs::create_directories(fs::is_directory(from) ? to : to.parent_path());
        if (fs::is_directory(from)) continue;
        OpenFile file(to, O_WRONLY | O_CREAT | O_EXCL);
        EXPECT_EQ(file.write(read_file(from)), 0) << to;
        EXPECT_EQ(file.close(), 0) << to;
        fs::last_write_time(to, fs::last_write_time(from));
      }
    };
    std::vector<std::future<void>> copiers;
    while (copiers.size() < threads) copiers.push_back(std::async(std::launch::async, copy_some));
    for (auto& copier : copiers) copier.get();
  }
};

struct CopyTool {
  std::string name;
  std::string script;

  friend std::ostream& operator<<(std::ostream& out, const CopyTool& tool) { return out << tool.name; }
};

class AnyTool : public AnyOrder, public testing::WithParamInterface<CopyTool> {};
INSTANTIATE_TEST_SUITE_P(
    Promise, AnyTool,
    testing::Values(
        CopyTool{"cp", "cp -a backup/. mnt2/"}, CopyTool{"tar", "tar -C backup -c . | tar -C mnt2 -x"},
        CopyTool{"tar_backwards",
                 "tar -C backup -c --no-recursion -T <(cd backup; find . -type d; find . -type f "
                 "| LC_ALL=C sort -r) | tar -C mnt2 -x --delay-directory-restore"},
        CopyTool{"cp_description_first",
                 "mkdir mnt2/jobs; cp -a backup/jobs/{.collection.json,*} mnt2/jobs/; cp -a backup/. mnt2/"},
        // cp goes by inode number, so each description swaps inodes with the file that has the highest.
        CopyTool{"cp_description_last", R"(for directory in backup/{events,pages,crm/people}; do (
          cd $directory; last=$(ls -iA | sort -n | awk 'END { print $2 }'); [[ $last != .collection.json ]] || exit 0
          cp $last $WORK/a; cp .collection.json $WORK/b; mv $last t; mv .collection.json $last; mv t .collection.json
          cat $WORK/a >$last; cat $WORK/b >.collection.json); done; cp -a backup/. mnt2/)"},
        CopyTool{"rsync", "rsync -a backup/ mnt2/"},
        CopyTool{"restic",
                 "restic -q -r repo init; (cd backup; restic -q -r ../repo backup .); restic -r repo "
                 "restore latest --target mnt2"},
        CopyTool{"borg",
                 "borg init -e none repo; (cd backup; borg create ../repo::a .); cd mnt2; borg "
                 "extract ../repo::a"},
        CopyTool{"rclone", "rclone copy --transfers 16 --retries 1 --create-empty-src-dirs backup mnt2"}),
    [](const auto& tool) { return tool.param.name; });

TEST_P(AnyTool, AnyCopyOfTheTreeIsAFullBackup) {
  // The application is another user, whom a directory that stays private would lock out.
  const bool keeps_owners = ::geteuid() == 0 && GetParam().name != "rclone";
  if (keeps_owners) shell("chown -R 1234:1234 backup copy");
  const Mount target(work / "copy", work / "mnt2");
  shell(GetParam().script);
  expect_same_store(work / "copy", target.path());
  if (keeps_owners) {
    EXPECT_EQ(shell("find copy -name .storhfs -prune -o \\( ! -uid 1234 -o ! -perm -044 \\) -print"), "");
  }
}

TEST_F(AnyOrder, SeededOrdersOnSeveralThreadsGiveTheSameStore) {
  Names files = split_lines(shell("cd backup; find . -mindepth 1 -printf '%P\\n' | sort"));
  for (unsigned seed = 0; seed < rounds(12) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::ranges::shuffle(files, std::mt19937(seed));
    const fs::path copy = work / ("copy" + std::to_string(seed));
    fs::create_directory(copy);
    const Mount target(copy, work / "mnt2", seed % 3 == 2 ? "-o commit=batch" : "");
    copy_files(files, target.path(), seed % 2 == 0 ? 8 : 1);
    expect_same_store(copy, target.path());
  }
}

TEST_F(AnyOrder, ARecordThatIsOpenInADottedDirectoryGoesOnInTheStore) {
  fs::create_directory(mnt / ".new");
  const std::string text = record_text(nth_id(1));
  OpenFile record(mnt / ".new" / nth_id(1).file_name(), O_WRONLY | O_CREAT);
  ASSERT_EQ(record.write(text.substr(0, 9)), 0);
  shell(R"(echo note >mnt/.new/README; echo '{"engine":"doc"}' >mnt/.new/.collection.json)");
  ASSERT_EQ(record.write(text.substr(9)), 0);
  ASSERT_EQ(record.close(), 0);
  EXPECT_EQ(read_file(OutsideWriter(root / ".new").path_of(nth_id(1))), text);
  EXPECT_EQ(read_file(mnt / ".new/README"), "note\n");
}

TEST_F(AnyOrder, ADottedCollectionMovesIntoTheStoreWithTheDirectoryAboveIt) {
  for (const char* directory : {".top/.nest", ".kept/.moved"}) {
    fs::create_directories(mnt / directory);
    write_file(mnt / directory / nth_id(1).file_name(), record_text(nth_id(1)));
    write_file(mnt / directory / ".collection.json", R"({"engine":"doc"})");
  }
  write_file(mnt / ".top/.collection.json", R"({"engine":"doc"})");
  fs::rename(mnt / ".kept/.moved", mnt / ".moved");
  for (const char* directory : {".top/.nest", ".moved"}) {
    EXPECT_EQ(read_file(OutsideWriter(root / directory).path_of(nth_id(1))), record_text(nth_id(1)));
    EXPECT_EQ(read_file(mnt / directory / nth_id(1).file_name()), record_text(nth_id(1)));
  }
}

TEST_F(AnyOrder, ADottedCollectionNeedsNoRoomForADirectoryNamedData) {
  fs::create_directories(mnt / ".new/data/inner");
  write_file(mnt / ".new/data/inner/note", "mine");
  write_file(mnt / ".new" / nth_id(1).file_name(), record_text(nth_id(1)));
  shell(R"(/bin/echo '{"engine":"doc"}' >mnt/.new/.collection.json)");
  EXPECT_EQ(read_file(OutsideWriter(root / ".new").path_of(nth_id(1))), record_text(nth_id(1)));
  EXPECT_EQ(read_file(mnt / ".new/data~/inner/note"), "mine");
}

TEST_F(AnyOrder, NoRecordIsMissingWhileItsDottedDirectoryMovesIntoTheStore) {
  constexpr std::uint64_t kRecords = 50;
  fs::create_directory(mnt / ".new");
  for (std::uint64_t number = 0; number < kRecords; ++number)
    write_file(mnt / ".new" / nth_id(number).file_name(), record_text(nth_id(number)));
  Process describing(R"(/bin/echo '{"engine":"doc"}' >.new/.collection.json)", mnt);
  // A lookup before that would wait for the whole move anyway.
  ASSERT_TRUE(eventually([&] { return list_names(root / ".new/data").size() > 5; }));
  for (std::uint64_t number = kRecords; number-- > 0;)
    EXPECT_TRUE(fs::exists(mnt / ".new" / nth_id(number).file_name()));
  EXPECT_EQ(describing.wait().status, 0);
}

TEST_F(AnyOrder, WhoeverIsInADottedDirectoryGoesOnInTheCollection) {
  fs::create_directory(mnt / ".new");
  write_file(mnt / ".new" / nth_id(1).file_name(), record_text(nth_id(1)));
  EXPECT_EQ(output_of(R"(echo '{"engine":"doc"}' >.collection.json; cat *.jsonc; mv *.jsonc aside; sync .)",
                      mnt / ".new"),
            record_text(nth_id(1)));
  EXPECT_FALSE(fs::exists(OutsideWriter(root / ".new").path_of(nth_id(1))));
}

TEST_F(AnyOrder, ADottedDirectoryThatIsRenamedIntoTheStoreKeepsTheModeThatItWasGiven) {
  shell("mkdir mnt/.new; chmod 750 mnt/.new; mv mnt/.new mnt/new");
  EXPECT_EQ(stat_path(root / "new").permissions(), 0750);
}

TEST_F(AnyOrder, JobsThatCameBeforeTheirDescriptionCanBeUndone) {
  shell(
      "mkdir -p mnt/q/pending; cp backup/jobs/pending/* mnt/q/pending/; cp backup/jobs/.collection.json "
      "mnt/q/");
  EXPECT_EQ(read_file(mnt / "q/pending/.count"), "3\n");
  shell("storhfs undo mnt/q --since 1h");
  EXPECT_THAT(list_names(mnt / "q"), testing::IsEmpty());
}

TEST_F(AnyOrder, WhoeverBeginsAQueueExclusivelyCanMakeEachStateOnce) {
  fs::create_directory(mnt / "q");
  OpenFile description(mnt / "q/.collection.json", O_WRONLY | O_CREAT | O_EXCL);
  ASSERT_EQ(description.write(R"({"engine":"queue"})"), 0);
  ASSERT_EQ(description.close(), 0);
  shell("ls mnt/q/done");
  EXPECT_THAT(attempt("mkdir mnt/q/done").output, HasSubstr("File exists"));
  EXPECT_TRUE(fs::create_directory(mnt / "q/done"));
  EXPECT_FALSE(fs::create_directory(mnt / "q/done"));
}

TEST_F(AnyOrder, WhoeverElseBeginsACollectionFindsAllOfIt) {
  shell(
      R"(mkdir mnt/q mnt/d; echo '{"engine":"queue"}' >mnt/q/.collection.json; test -d mnt/q/pending || exit 1
    read -r text <mnt/pages/$R; echo "$text" >mnt/d/$R; test -f mnt/d/.collection.json)");
}

TEST_F(AnyOrder, ADescribedCollectionKeepsItsEngine) {
  mounted().expect_warning("refused");
  shell(R"(mkdir -p mnt/a mnt/q/pending; cp mnt/pages/$R mnt/a/; cp mnt/pages/$R mnt/q/pending/
    for d in a q/pending; do echo '{"engine":"doc"}' >mnt/$d/.collection.json; done)");
  EXPECT_EQ(save(mnt / "a/.collection.json", R"({"engine":"log"})"), EBADMSG);
  EXPECT_EQ(save(mnt / "q/.collection.json", R"({"engine":"queue"})"), EEXIST);
  EXPECT_EQ(shell("cat mnt/{a,q/pending}/.count"), "1\n1\n");
}

TEST_F(AnyOrder, ACollectionThatStorhHasWrittenToKeepsItsEngine) {
  REQUIRE_STORH();
  mounted().expect_warning("refused");
  shell("mkdir mnt/a; cp mnt/pages/$R mnt/a/");
  run_storh(root, R"((new Storh\DocPerFileStore($root, "a"))->put(["n" => 1]);)");
  EXPECT_EQ(save(mnt / "a/.collection.json", R"({"engine":"log"})"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr("the engine cannot change from doc to log"));
  EXPECT_EQ(read_file(mnt / "a/.count"), "2\n");
}

TEST_F(AnyOrder, APayloadInDoneIsNotDropped) {
  mounted().expect_warning("refused");
  shell("mkdir -p mnt/q/done; cp mnt/pages/$R mnt/q/done/");
  EXPECT_EQ(save(mnt / "q/.collection.json", R"({"engine":"queue"})"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr("a job that is done keeps no payload"));
  shell("cmp mnt/pages/$R mnt/q/done/$R");
}

TEST_P(AnyTool, RestoresLogsAndQueuesWhoseRightsAreNotTheUsualOnes) {
  shell("find backup/{events,jobs} -type f -exec chmod 600 {} +");
  if (::geteuid() == 0) shell("chown -R 1234:1234 backup");
  const Mount target(work / "copy", work / "mnt2");
  shell(GetParam().script);
  expect_same_store(work / "copy", target.path());
  // rclone sets no modes.
  if (GetParam().name == "rclone") return;
  EXPECT_EQ(shell("find mnt2/{events,jobs} -type f -printf '%m\\n' | sort -u"), "600\n");
}

}  // namespace

}  // namespace storhfs::test
