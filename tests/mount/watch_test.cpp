#include <fmt/format.h>

#include <csignal>
#include <deque>

#include "tests/support/people.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Watching : public PeopleTest {
 protected:
  void TearDown() override {
    watch_.reset();
    PeopleTest::TearDown();
  }

  void start(const fs::path& path) {
    watch_.emplace("exec " + program() + " watch " + word(mnt / path));
    ASSERT_TRUE(eventually([&] { return watch_->output().starts_with("storhfs: watching"); }));
  }
  /// The next lines, in any order.
  void expect_lines(const Names& expected) {
    Names lines;
    EXPECT_TRUE(eventually([&] {
      lines = split_lines(watch_ ? watch_->output() : "");
      lines.erase(lines.begin(), lines.begin() + seen_);
      return lines.size() >= expected.size();
    }));
    EXPECT_THAT(lines, testing::UnorderedElementsAreArray(expected));
    seen_ += std::ssize(lines);
  }
  static std::string put_line(std::uint64_t number, const std::string& name,
                              const std::string& collection = notes()) {
    const std::string record = person(number, name);
    return fmt::format(R"({{"op":"put","collection":"{}",{})", collection,
                       record.substr(1, record.size() - 2));
  }
  static std::string delete_line(std::uint64_t number, const std::string& collection = notes()) {
    return fmt::format(R"({{"op":"delete","collection":"{}","id":"{}","data":null}})", collection,
                       nth_id(number).text());
  }
  /// A job leaves in two steps. A watch may miss the first if the second follows at once.
  void expect_each_step_of_a_job(std::uint64_t number) {
    queue_event(root / "notes", "claim", nth_id(number));
    expect_lines({delete_line(number), put_line(number, "Ann", "notes/processing")});
    queue_event(root / "notes", "complete", nth_id(number), R"(,"done":false)");
    expect_lines({delete_line(number, "notes/processing")});
  }
  Finished watch_outcome() { return watch_ ? watch_->wait() : Finished(); }
  void put_while_watch_is_stopped(std::uint64_t number, const std::string& name) {
    if (!watch_) return;
    const Paused stopped(*watch_);
    put_person(number, name, "Oslo", 0);
  }

 private:
  std::optional<Process> watch_;
  std::ptrdiff_t seen_ = 1;
};
INSTANTIATE_TEST_SUITE_P(Engines, Watching,
                         testing::ValuesIn(each_engine({{"polled", Engine::kDocuments,
                                                         "-o watch=poll,poll_interval=0.02"}})));

TEST_P(Watching, PrintsEachChangeWhoeverMakesIt) {
  mount(GetParam().arguments + " -o unlink_delay=0");
  start("");
  put_person(0, "Bea", "Oslo", 0);
  expect_lines({put_line(0, "Bea")});
  do_in_notes("sed -i s/Ann/Cy/ $B");
  expect_lines({put_line(1, "Cy")});
  if (GetParam().engine == Engine::kQueue) {
    expect_each_step_of_a_job(2);
  } else {
    delete_note(2);
    expect_lines({delete_line(2)});
  }
  do_in_notes("mkdir -p $MNT/new/inner; mv $A $MNT/new/inner");
  expect_lines({delete_line(0), put_line(0, "Bea", "new/inner")});
  put_person(7, R"(\u001b\u009b\u007f)", "Oslo", 0);
  expect_lines({put_line(7, R"(\u001b\u009b\u007f)")});
}

TEST_P(Watching, OfAViewPrintsRecordsAsTheyJoinAndLeave) {
  mount(GetParam().arguments);
  start(notes() / ".by/name/Ann");
  put_person(5, "Bea", "Oslo", 0);
  put_person(0, "Bea", "Oslo", 0);
  put_person(6, "Ann", "Oslo", 0);
  expect_lines({delete_line(0), put_line(6, "Ann")});
}

TEST_P(Watching, OfARecordPrintsNoOther) {
  mount(GetParam().arguments);
  start(note_name(1));
  put_person(0, "Bea", "Oslo", 0);
  put_person(1, "Bea", "Oslo", 0);
  expect_lines({put_line(1, "Bea")});
}

TEST_P(Watching, CatchesUpAfterLostEvents) {
  mount(GetParam().arguments);
  start(notes());
  mounted().daemon().signal(SIGSTOP);
  // More events than the kernel queues.
  const std::uint64_t most = std::stoull(read_file("/proc/sys/fs/inotify/max_queued_events"));
  for (std::uint64_t count = 0; count <= std::min<std::uint64_t>(most, 100'000) / 2; ++count) {
    write_file(root / "notes/noise", "");
    fs::remove(root / "notes/noise");
  }
  put_person(0, "Bea", "Oslo", 0);
  put_person(5, "Cy", "Oslo", 0);
  delete_note(1);
  mounted().daemon().signal(SIGCONT);
  expect_lines({put_line(0, "Bea"), put_line(5, "Cy"), delete_line(1)});
}

TEST_P(Watching, GoesOnAfterCtrlZ) {
  mount(GetParam().arguments);
  start(notes() / ".where/name/prefix/B");
  for (std::uint64_t number = 0; number < 3 && !HasFailure(); ++number) {
    put_while_watch_is_stopped(number, "Bea");
    expect_lines({put_line(number, "Bea")});
  }
}

TEST_P(Watching, EndsWithTheMount) {
  mount(GetParam().arguments);
  start(notes());
  mounted().daemon().signal(SIGTERM);
  const Finished finished = watch_outcome();
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("the mount has ended"));
  // Or the fixture would unmount at the same moment as the daemon.
  EXPECT_TRUE(eventually([&] { return !mounted().daemon().running(); }));
}

using WatchingPages = EditingTest;

TEST_F(WatchingPages, AUserMayRunOnlySoManyAtOnce) {
  mount();
  std::deque<Process> watches;
  const auto first_line_of_another = [&] {
    const Process& watch = watches.emplace_back("exec " + program() + " watch pages", mnt);
    EXPECT_TRUE(eventually([&] { return watch.output().ends_with('\n'); }));
    return watch.output();
  };
  for (int count = 0; count < 32; ++count) ASSERT_EQ(first_line_of_another(), "storhfs: watching pages\n");
  std::string line;
  do line = first_line_of_another();
  while (line == "storhfs: watching pages\n" && watches.size() < 40);
  ASSERT_THAT(line, HasSubstr("share of the daemon's memory"));
  EXPECT_EQ(watches.back().wait().status, 1);
  watches.pop_front();
  EXPECT_TRUE(eventually([&] { return first_line_of_another() == "storhfs: watching pages\n"; }));
}

}  // namespace
}  // namespace storhfs::test
