#include <fmt/format.h>

#include <sys/file.h>
#include <sys/syscall.h>
#include <csignal>
#include <deque>

#include "engine/os/os.h"
#include "tests/support/open_file.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/people.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ImportingBeside : public PeopleTest {};
INSTANTIATE_TEST_SUITE_P(Engines, ImportingBeside, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(ImportingBeside, AWriteMadeAfterItBeganStandsAndIsNamed) {
  mount(GetParam().arguments);
  for (const std::string& destination : {word(mnt / notes()), word(root) + ' ' + word(notes())}) {
    for (std::uint64_t number = 0; number < 3; ++number) put_person(number, "Ann", "Oslo", 0);
    output_of("rm -f rows; mkfifo rows", work.path());
    std::optional<OpenFile> rows(std::in_place, work / "rows", O_RDWR);
    Process import(fmt::format("exec {} import {} < rows", program(), destination), work.path());
    ASSERT_TRUE(eventually([&] { return sleeps_in(import, SYS_ppoll); }));

    // The kernel stamps files with a coarser clock than the import's.
    const WallTime began = Os().wall_time();
    ASSERT_TRUE(eventually([&] {
      write_file(work / "tick", "x");
      return stat_path(work / "tick").ctime > began;
    }));
    put_person(0, "Cy", "Oslo", 1);
    do_in_notes("until [ -e $B ]; do :; done; rm $B; sync .");
    ASSERT_EQ(rows->write(person(0, "Bea") + person(1, "Bea") + person(2, "Bea") + person(2, "Dag")), 0);
    rows.reset();

    const Finished finished = import.wait();
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(
        finished.output,
        AllOf(HasSubstr(":1: not stored, since someone has written or removed " + nth_id(0).text()),
              HasSubstr(":2: not stored"), HasSubstr("stored 2 records (2 replaced), and skipped 2")));
    EXPECT_EQ(stored_notes(), person(0, "Cy", "Oslo", 1) + person(2, "Dag"));
  }
}

TEST_P(ImportingBeside, ItReplacesWhatWasWrittenJustBefore) {
  mount(GetParam().arguments);
  write_file(work / "rows", person(0, "Bea") + person(1, "Bea"));
  do_in_notes("for _ in 1 2; do sed -i s/Oslo/Rome/ $A; rm $B; storhfs import . $WORK/rows; done");
  EXPECT_EQ(stored_notes(), person(0, "Bea") + person(1, "Bea") + person(2));
}

TEST_P(ImportingBeside, AWriteMadeWhileItWaitsForTheLockStands) {
  mount(GetParam().arguments);
  write_file(work / "rows", person(0, "Bea") + person(2, "Bea"));
  UniqueFd lock = lock_notes();
  Process import(fmt::format("exec {} import {} rows", program(), word(mnt / notes())), work.path());
  ASSERT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
  put_person(0, "Cy", "Oslo", 1);
  lock = UniqueFd();
  EXPECT_EQ(import.wait().status, 1);
  EXPECT_EQ(stored_notes(), person(0, "Cy", "Oslo", 1) + person(1) + person(2, "Bea"));
}

class BulkCommand : public EditingTest {
 protected:
  /// Lets any user run the program, and gives the start of a command of one who may only read.
  std::string reader() {
    output_of("chmod -R a+rX .; cp " + program() + " storhfs", work.path());
    return as_user(2001) + word(work / "storhfs");
  }
};

TEST_F(BulkCommand, OnlyARowThatIsStoredCancelsADelayedRemoval) {
  fs::remove_all(pages.path());
  make_indexed_pages(root, 4);
  mount("-o unlink_delay=60");
  for (std::uint64_t number = 0; number < 3; ++number) fs::remove(shown(nth_id(number)));
  write_file(work / "rows", page_text(0) + page_text(1, 1) + record_text(nth_id(2), R"({"slug":"page-3"})"));
  EXPECT_THAT(in_pages(program() + " import . $WORK/rows").output, HasSubstr("must be unique"));
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored(0), page_text(0));
  EXPECT_EQ(stored(1), page_text(1, 1));
  EXPECT_FALSE(is_stored(2));
}

TEST_F(BulkCommand, ImportTakesNoEarlierRemovalForALaterOneIfTheHistorysNoteIsBehind) {
  mount();
  do_in_pages("rm $OTHER; sync .; cp $STORE/.storhfs/history/latest $WORK; rm $R; sync .");
  unmount();
  // As a release leaves it that does not keep the note.
  fs::copy_file(work / "latest", root / ".storhfs/history/latest", fs::copy_options::overwrite_existing);
  write_file(work / "rows", record_text(nth_id(7)) + record_text(nth_id(7)) + record_text(nth_id(0)));
  output_of(program() + " import root pages rows", work.path());
  EXPECT_EQ(stored(0), record_text(nth_id(0)));
}

TEST_F(BulkCommand, PutAndImportKeepToTheMountsLimit) {
  mount("-o max_record_size=1K");
  write_file(work / "large", fmt::format(R"({{"a":"{}"}})", std::string(5000, 'x')));
  for (const char* command : {"put", "import"}) {
    const Finished finished = in_pages(fmt::format("{} {} . $WORK/large", program(), command));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.output, HasSubstr("1024 bytes"));
  }
  EXPECT_EQ(read_file(mnt / "pages/.count"), "3\n");
}

TEST_F(BulkCommand, ImportDoesNotEnqueueAJobThatHasFinishedMeanwhile) {
  queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
  queue_event(root / "jobs", "claim", nth_id(0));
  output_of("mkfifo rows", work.path());
  std::optional<OpenFile> rows(std::in_place, work / "rows", O_RDWR);
  Process import("exec " + program() + " import root jobs < rows", work.path());
  ASSERT_TRUE(eventually([&] { return sleeps_in(import, SYS_ppoll); }));
  queue_event(root / "jobs", "complete", nth_id(0), R"(,"done":false)");
  ASSERT_EQ(rows->write(record_text(nth_id(0))), 0);
  rows.reset();
  EXPECT_EQ(import.wait().status, 1);
  EXPECT_EQ(output_of(program() + " export root jobs/pending", work.path()), "");
}

TEST_F(BulkCommand, WaitsForNoOtherCollectionsLock) {
  OutsideWriter(root / "people").put(nth_id(7));
  mount();
  const UniqueFd lock = hold_lock();
  do_in_pages("rm $R");
  EXPECT_EQ(output_of("timeout -s KILL 20 " + program() + " export people", mnt), record_text(nth_id(7)));
}

TEST_F(BulkCommand, AReaderIsRefusedBeforeTheDaemonTakesAnyInput) {
  REQUIRE_ROOT();
  mount("-o allow_other");
  output_of("cp -r mnt/pages backup; mkfifo endless; chmod a+rw endless", work.path());
  const std::string program = reader();
  const OpenFile endless(work / "endless", O_RDWR);
  for (const char* arguments : {"restore backup mnt/pages", "restore backup mnt/pages --dry-run",
                                "import mnt/pages endless", "import mnt/new endless"}) {
    const Finished finished = run(fmt::format("timeout -s KILL 20 {} {}", program, arguments), work.path());
    EXPECT_EQ(finished.status, 1) << arguments;
    EXPECT_THAT(finished.output, HasSubstr("you may change nothing in"));
  }
  EXPECT_FALSE(fs::exists(root / "new"));
}

TEST_F(BulkCommand, TheDaemonDoesNotCompareVersionsForAHistory) {
  if (is_sanitized()) GTEST_SKIP() << "a sanitizer keeps freed memory";
  mount();
  const auto with_keys = [](int value) {
    std::string data = R"({"slug":"page-0")";
    for (int key = 0; key < 200'000; ++key) data += fmt::format(R"(,"k{}":{})", key, value);
    return record_text(nth_id(0), data + '}');
  };
  for (const int value : {0, 1}) {
    write_file(work / "large", with_keys(value));
    do_in_pages("cp $WORK/large $R");
  }
  const Process& daemon = mount().daemon();
  const std::uint64_t before = status_number(daemon, "VmHWM");
  EXPECT_EQ(do_in_pages(program() + " history . --diff --json | jq '.[0].changes[0].diff | length'"),
            "200000\n");
  EXPECT_LT(status_number(daemon, "VmHWM") - before, 60'000);
}

TEST_F(BulkCommand, ALargeRecordIsTakenApartOnlyWithinTheUsersShare) {
  mount();
  write_file(work / "large", record_text(nth_id(0), fmt::format(R"({{"a":"{:x<10000000}"}})", "")));
  do_in_pages("cp $WORK/large $R");
  std::deque<Process> watches;  // Together they take over half of the share.
  for (int count = 0; count < 20; ++count) {
    const Process& watch = watches.emplace_back("exec " + program() + " watch pages", mnt);
    ASSERT_TRUE(eventually([&] { return watch.output().ends_with('\n'); }));
  }
  const Names commands = {" update . --set b=1 --dry-run", " undo . --dry-run", " schema ."};
  for (const std::string& command : commands) {
    const Finished finished = in_pages(program() + command);
    EXPECT_EQ(finished.status, 1) << command;
    EXPECT_THAT(finished.output, HasSubstr("share of the daemon's memory"));
  }
  watches.clear();
  for (const std::string& command : commands)
    EXPECT_TRUE(eventually([&] { return in_pages(program() + command).status == 0; })) << command;
}

TEST_F(BulkCommand, CtrlZNeverStopsItWithTheLock) {
  std::string rows;
  for (std::uint64_t number = 10; number < 1'500; ++number) rows += page_text(number);
  write_file(work / "rows", rows);
  // A process in an orphaned group would not be stopped at all, so its shell stays.
  const Process shell(
      "set -m; " + program() + " import root pages rows > /dev/null & echo $!; exec sleep 600", work.path());
  ASSERT_TRUE(eventually([&] { return shell.output().ends_with('\n'); }));
  const pid_t import = std::stoi(shell.output());
  const auto is_in = [&](std::string_view states) {
    const std::string stat = read_file(fmt::format("/proc/{}/stat", import));
    return states.find(stat.at(stat.rfind(')') + 2)) != std::string_view::npos;
  };
  const auto is_locked = [&] {
    const UniqueFd lock(::open((root / "pages/.storh/write.lock").c_str(), O_RDONLY | O_CLOEXEC));
    return ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0;
  };
  int stops = 0;
  for (; eventually([&] { return is_in("Z") || is_locked(); }) && !is_in("Z"); ++stops) {
    ::kill(import, SIGTSTP);
    EXPECT_TRUE(eventually([&] { return is_in("TZ"); }));
    EXPECT_FALSE(is_locked());
    ::kill(import, SIGCONT);
  }
  EXPECT_GT(stops, 0);
}

}  // namespace
}  // namespace storhfs::test
