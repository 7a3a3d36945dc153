#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fcntl.h>

#include "engine/format/ledger_format.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

class Jobs : public PeopleTest {
 protected:
  [[nodiscard]] fs::path job(const std::string& state, std::uint64_t number) const {
    return mnt / "notes" / state / nth_id(number).file_name();
  }

  /// The pending jobs' numbers, in the order in which a worker gets them.
  [[nodiscard]] std::string order() const {
    std::string numbers;
    for (const std::string& payload : framed_payloads(root / "notes/queue.log")) {
      const nlohmann::json event = nlohmann::json::parse(payload);
      for (char number = '0'; number <= '9'; ++number) {
        if (event["id"] != nth_id(static_cast<std::uint64_t>(number - '0')).text()) continue;
        std::erase(numbers, number);
        if (event["op"] == "enqueue" || event["op"] == "requeue") numbers += number;
      }
    }
    return numbers;
  }
};

INSTANTIATE_TEST_SUITE_P(Promise, Jobs,
                         testing::Values(Setting{"queue", Engine::kQueue, ""},
                                         Setting{"batch", Engine::kQueue, "-o commit=batch"}));

TEST_P(Jobs, OneThatAWorkerHasTakenIsNotSavedBack) {
  mount(GetParam().arguments).expect_warning("the job left pending/");
  ASSERT_EQ(read_file(note(0)), person(0));
  for (const std::string op : {"claim", "complete"}) {
    queue_event(root / "notes", op, nth_id(0), op == "claim" ? "" : R"(,"done":true)");
    ASSERT_TRUE(eventually([&] { return !fs::exists(note(0)); }));
    EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
    EXPECT_EQ(save(note(0), person(0, "Bea")), EBADMSG);
  }
  EXPECT_EQ(order(), "12");

  do_in_notes("EDITOR='sed -i /storhfs:/d' storhfs edit $(ls $MNT/.storhfs/rejected/* | head -n 1)");
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
}

TEST_P(Jobs, WhoeverFinishedAndRemovedOneMayEnqueueItAgain) {
  mount(GetParam().arguments);
  ASSERT_EQ(read_file(note(0)), person(0));
  fs::rename(note(0), job("processing", 0));
  fs::rename(job("processing", 0), job("done", 0));
  fs::remove(job("done", 0));
  EXPECT_EQ(save(note(0), person(0, "Bea")), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
}

TEST_P(Jobs, OneThatEndsWhileItsRefusedTextIsMendedCanRunAgain) {
  mount(GetParam().arguments).expect_warning("refused");
  ASSERT_EQ(save(note(0), person(0, "Bea") + "typo\n"), EBADMSG);
  write_file(work / "editor", R"(cp $1 $WORK/shown; sed -i '/storhfs:/d; /^typo/d' $1
    if test -e $A; then mv $A ../processing/; mv ../processing/$A ../done/; fi)");
  do_in_notes("EDITOR='bash $WORK/editor' storhfs edit $MNT/.storhfs/rejected/*");
  EXPECT_THAT(read_file(work / "shown"), testing::HasSubstr("Not saved: the record has changed meanwhile"));
  EXPECT_THAT(read_file(work / "shown"), testing::HasSubstr("makes it run again"));
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
}

TEST_P(Jobs, OneThatRanWhileItWasMovedAsideIsNotMovedBack) {
  mount("-o unlink_delay=600 " + GetParam().arguments).expect_warning("the job left pending/");
  const fs::path aside = mnt / notes() / "aside";
  fs::rename(note(0), aside);
  queue_event(root / "notes", "claim", nth_id(0));
  queue_event(root / "notes", "complete", nth_id(0), R"(,"done":false)");
  ASSERT_EQ(sync_errno(mnt), 0);
  write_file(aside, person(0, "Bea"));
  EXPECT_EQ(errno_of([&] { fs::rename(aside, note(0)); }), EBADMSG);
  EXPECT_EQ(order(), "12");
}

TEST_P(Jobs, NoCopyTakesAJobFromItsWorker) {
  mount(GetParam().arguments).expect_warning("refused");
  write_file(work / "new", person(0, "Bea"));
  const std::string text = read_file(note(1));
  const OpenFile open_already(note(2), O_WRONLY | O_TRUNC);
  for (const std::uint64_t number : {0U, 1U, 2U}) queue_event(root / "notes", "claim", nth_id(number));
  ASSERT_TRUE(eventually([&] { return fs::exists(job("processing", 2)); }));

  do_in_notes("if mv -n $WORK/new $A; then exit 1; fi");
  EXPECT_EQ(read_file(work / "new"), person(0, "Bea"));
  write_file(work / "read", text);
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_NE(run(fmt::format("cat {} | tee {}", word(work / "read"), word(note(1)))).status, 0);
  EXPECT_EQ(open_already.write(person(2, "Bea")), EBADMSG);
  EXPECT_EQ(order(), "");
}

TEST_P(Jobs, EditWarnsBeforeAFinishedJobRunsAgain) {
  mount(GetParam().arguments);
  write_file(work / "editor", R"(if grep 'run again' $1; then sed -i /storhfs:/d $1; exit; fi
    mv $A ../done/; sed -i s/Ann/Bea/ $1)");
  EXPECT_THAT(do_in_notes("EDITOR=\"sh $WORK/editor\" storhfs edit $A"), testing::HasSubstr("run again"));
  EXPECT_EQ(stored_note(0), person(0, "Bea"));
}

TEST_P(Jobs, AWorkerCanSaveWhatItHasClaimedItself) {
  mount(GetParam().arguments);
  ASSERT_EQ(read_file(note(0)), person(0));
  fs::rename(note(0), job("processing", 0));
  EXPECT_EQ(save(job("processing", 0), person(0, "Bea")), 0);
  EXPECT_EQ(save(note(0), person(0, "Bea", "Rome")), 0);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), person(0, "Bea", "Rome"));
}

TEST_P(Jobs, OneCanBeSavedRightAfterItWasMoved) {
  constexpr std::uint64_t kJobs = 50;
  for (std::uint64_t number = 3; number < kJobs; ++number) put_person(number, "Ann", "Oslo", 0);
  mount(GetParam().arguments);
  for (std::uint64_t number = 0; number < kJobs; ++number) {
    fs::rename(note(number), job("processing", number));
    ASSERT_EQ(save(job("processing", number), person(number, "Bea")), 0) << number;
  }
}

TEST_P(Jobs, AnEditKeepsItsPlace) {
  put_note_data(3, "[]");
  queue_event(root / "notes", "claim", nth_id(1));
  queue_event(root / "notes", "requeue", nth_id(1));
  mount(GetParam().arguments);
  const WallTime untouched = stat_path(note(1)).mtime;
  for (const char* edit :
       {"sed -i s/Ann/Bea/ $A $C", "storhfs update $A --set city=Rome", "storhfs undo ."}) {
    do_in_notes(std::string(edit) + "; sync .");
    EXPECT_EQ(order(), "0231") << edit;
  }
  EXPECT_EQ(stored_note(0) + stored_note(1), person(0, "Bea") + person(1));
  EXPECT_EQ(stat_path(note(1)).mtime, untouched);
}

TEST_P(Jobs, AnEditKeepsTheTimeOfItsClaim) {
  append_file(root / "notes/queue.log",
              frame_line(fmt::format(R"({{"op":"claim","id":"{}","ts":1000}})", nth_id(0).text())));
  mount(GetParam().arguments);
  do_in_notes("sed -i s/Ann/Bea/ ../processing/$A; sync ..");
  EXPECT_THAT(framed_payloads(root / "notes/queue.log").back(),
              testing::ContainsRegex(R"("claim".*"ts":1000\})"));
  EXPECT_EQ(read_file(job("processing", 0)), person(0, "Bea"));
}

TEST_P(Jobs, AnUnlinkIsCarriedOutAtOnceAndARefusedSaveTakesItBack) {
  mount(GetParam().arguments + " -o unlink_delay=600").expect_warning("refused");
  fs::remove(note(0));
  EXPECT_EQ(order(), "12");
  EXPECT_EQ(save(note(0), "nonsense"), EBADMSG);
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_EQ(stored_note(0), person(0));
}

TEST_P(Jobs, AMoveThatMayNotReplaceLeavesAWorkerItsJob) {
  queue_event(root / "notes", "claim", nth_id(0));
  mount(GetParam().arguments);
  write_file(mnt / notes() / "new", person(0, "Bea"));
  EXPECT_EQ(
      ::renameat2(AT_FDCWD, (mnt / notes() / "new").c_str(), AT_FDCWD, note(0).c_str(), RENAME_NOREPLACE),
      -1);
  EXPECT_EQ(errno, EEXIST);
  EXPECT_EQ(read_file(job("processing", 0)), person(0));
}

}  // namespace
}  // namespace storhfs::test
