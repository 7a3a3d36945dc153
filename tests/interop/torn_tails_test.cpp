// A queue with a torn tail. A worker that has read it goes on to write after it, unless the file's size
// differs from that of the good lines.

#include <fmt/format.h>

#include "tests/support/beside_application.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The parameters are what meets the tail, and how many bytes it has.
class TornTailUnderWorker : public BesideApplication,
                            public testing::WithParamInterface<std::tuple<std::string, int>> {
 protected:
  void fill_store() override { queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"n":0})"); }

  static std::string action() { return std::get<0>(GetParam()); }
  [[nodiscard]] fs::path log() const { return root / "jobs/queue.log"; }
  [[nodiscard]] int save_job(std::uint64_t number) const {
    return save(mnt / "jobs/pending" / nth_id(number).file_name(), record_text(nth_id(number), R"({"n":0})"));
  }

  /// A daemon that dies leaves its journal, which has the next one look at the tail.
  void prepare() {
    mount();
    ASSERT_EQ(save_job(1), 0);
    if (action() == "mounting") mounted().crash();
  }

  void tear() const {
    const std::string line = "2000\t0badc0de\t{\"op\":\"enqueue\",\"payload\":\"" + std::string(2000, 'x');
    append_file(log(), line.substr(0, static_cast<std::size_t>(std::get<1>(GetParam()))));
  }

  /// Returns how many jobs are then pending.
  std::size_t act() {
    if (action() == "repair") {
      EXPECT_THAT(complaints_of("repair root jobs"), Not(HasSubstr("restart")));
    } else if (action() == "save") {
      EXPECT_EQ(save_job(2), 0);
    } else if (action() == "equal_save") {
      EXPECT_EQ(save_job(1), 0);
    } else {
      mount();
      EXPECT_TRUE(eventually([&] { return list_names(root / ".storhfs/journal").empty(); }));
    }
    return action() == "save" ? 3 : 2;
  }
};

TEST_P(TornTailUnderWorker, LeavesNoGapBeforeTheWorkersNextLine) {
  prepare();
  const StandInUser worker("exec 3<> queue.lock 4<> queue.log", root / "jobs");
  const std::uintmax_t good_size = fs::file_size(log());
  tear();
  const std::uintmax_t position = fs::file_size(log());
  const std::size_t pending = act();
  if (fs::file_size(log()) == good_size) fs::resize_file(log(), position);
  queue_event(root / "jobs", "enqueue", nth_id(3), R"(,"payload":{"n":3})");
  EXPECT_EQ(split_lines(exported("jobs/pending")).size(), pending + 1);
  EXPECT_THAT(store_problems(root, "jobs"), IsEmpty());
}

TEST_P(TornTailUnderWorker, LosesNoneOfStorhsLaterJobs) {
  REQUIRE_STORH();
  prepare();
  StorhSession worker(root);
  ASSERT_EQ(worker.ask("$seen = new LogQueue($root, 'jobs'); $unseen = new LogQueue($root, 'jobs');"), "");
  tear();
  ASSERT_EQ(worker.ask("echo $seen->counts()['pending'];"), "2");
  const std::string pending = std::to_string(act() + 6);
  EXPECT_EQ(worker.ask(R"(
    foreach ([$seen, $unseen] as $jobs) for ($n = 1; $n <= 3; $n++) $jobs->enqueue(['n' => $n]);
    echo $seen->counts()['pending'];)"),
            pending);
  worker.end();
  EXPECT_EQ(run_storh(root, "echo (new LogQueue($root, 'jobs'))->counts()['pending'];"), pending);
}

INSTANTIATE_TEST_SUITE_P(Tails, TornTailUnderWorker,
                         testing::Combine(testing::Values("repair", "save", "equal_save", "mounting"),
                                          testing::Values(1, 40, 1500)),
                         [](const auto& each) {
                           return fmt::format("{}_{}", std::get<0>(each.param), std::get<1>(each.param));
                         });

TEST_F(BesideApplication, RepairNamesWhoHasAQueueOpenThatItCutsInTheMidst) {
  const auto damage = [&] {
    queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"n":0})");
    append_file(root / "jobs/queue.log", "a bad line\n");
    queue_event(root / "jobs", "enqueue", nth_id(1), R"(,"payload":{"n":1})");
    plant("jobs/queue.lock", "");
  };
  damage();
  EXPECT_THAT(complaints_of("repair root jobs"), Not(HasSubstr("pid "))) << "nobody has it open";
  damage();
  const StandInUser worker("exec 3<> queue.lock 4<> queue.log", root / "jobs");
  EXPECT_THAT(complaints_of("repair root jobs"), asks_to_restart(worker.pid()));
}

TEST_F(BesideApplication, RepairNamesAStorhWorkerThatHasWrittenAfterATornTail) {
  REQUIRE_STORH();
  StorhSession worker(root);
  ASSERT_EQ(worker.ask("$jobs = new LogQueue($root, 'jobs'); $jobs->enqueue(['n' => 0]);"), "");
  append_file(root / "jobs/queue.log", "90\t0bad");
  ASSERT_EQ(worker.ask("$jobs->enqueue(['n' => 1]); $jobs->enqueue(['n' => 2]);"), "");
  EXPECT_THAT(complaints_of("repair root jobs"), asks_to_restart(worker.pid()));
  worker.end();
}

}  // namespace
}  // namespace storhfs::test
