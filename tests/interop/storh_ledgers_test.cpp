#include <gmock/gmock.h>
#include <set>
#include "tests/support/application.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::IsEmpty;

class LedgersWithStorh : public StorhTest {};

TEST_F(LedgersWithStorh, TheSameRecordsGiveTheSameFiles) {
  mount("-o max_segment_bytes=16K");
  output_of(R"(mkdir ours; echo '{"engine":"log"}' >ours/.collection.json)", mnt);
  for (std::uint64_t number = 0; number < 250; ++number) {
    const RecordId id = nth_id(number * 7 % 200);
    const std::string text = record_text(
        id, R"({ "z": )" + std::to_string(number) + R"(, "f": [1.0, -0.0, 1e-7, 12345678901234567890],
        "s": "é\/\u2029\u0001", "e": {}, "l": {"0": 1, "1": 2}, "z2": {"a": 1, "b": 2, "a": 3} })");
    write_file(work / "in" / std::to_string(number), text);
    ASSERT_EQ(save(mnt / "ours" / id.file_name(), text), 0);
  }
  unmount();
  run_storh(root, R"($log = new SegmentedLogStore($root, 'theirs', 16384);
    for ($n = 0; $n < 250; $n++) { $record = json_decode(file_get_contents("$root/../in/$n"), true); $log->put($record['data'], $record['id']); })");
  EXPECT_GT(list_names(root / "ours/segments").size(), 4);
  EXPECT_EQ(file_tree(root / "ours"), file_tree(root / "theirs"));
}

TEST_F(LedgersWithStorh, BothWriteRollAndCompactOneLogAtOnce) {
  run_storh(root, "new SegmentedLogStore($root, 'events');");
  mount("-o max_segment_bytes=2K");
  Process application(storh_command(root, R"(
    for ($n = 0; !file_exists("$root/../stop"); $n++) {
      if ($n % 20 == 0) $log = new SegmentedLogStore($root, 'events', 2048);
      $id = $log->put(['n' => $n])->id();
      if ($n % 3 == 0) $log->delete($id);
      if ($n % 100 == 50) $log->compact();
    })"));
  const std::uint64_t records = rounds(200);
  const auto path = [&](std::uint64_t number) {
    return mnt / "events" / nth_id(number % records).file_name();
  };
  const auto text = [&](std::uint64_t number) {
    return record_text(nth_id(number % records), "{\"ours\":" + std::to_string(number) + "}");
  };
  for (std::uint64_t number = 0; number < 3 * records; ++number) {
    ASSERT_EQ(save(path(number), text(number)), 0);
    ASSERT_EQ(read_file(path(number)), text(number));
  }
  write_file(work / "stop", "");
  EXPECT_EQ(application.wait().output, "");
  const std::string streamed =
      run_storh(root, R"(foreach ((new SegmentedLogStore($root, 'events'))->stream() as $record)
      $all[$record->id()] = json_encode(['id' => $record->id(), 'data' => $record->data()]) . "\n";
    ksort($all); echo implode($all);)");
  EXPECT_EQ(output_of("ls | xargs cat", mnt / "events"), streamed);
  for (std::uint64_t number = 2 * records; number < 3 * records; ++number)
    EXPECT_EQ(read_file(path(number)), text(number));
  EXPECT_THAT(store_problems(root, "events"), IsEmpty());
}

TEST_F(LedgersWithStorh, FourMixedWorkersDrainTenThousandJobsExactlyOnce) {
  run_storh(
      root,
      R"((new LogQueue($root, 'jobs'))->enqueueMany(array_map(fn($n) => ['n' => $n], range(1, 9900)));)");
  mount();
  for (std::uint64_t number = 1; number <= 100; ++number) {
    ASSERT_EQ(save(mnt / "jobs/pending" / nth_id(number).file_name(),
                   record_text(nth_id(number), "{\"n\":" + std::to_string(9900 + number) + "}")),
              0);
  }
  const std::string php = storh_command(root, R"($queue = new LogQueue($root, 'jobs');
    while ($job = $queue->claim()) { echo $job->data()['n'], "\n"; $queue->complete($job->id()); })");
  // From the front of the line, where the others are too.
  const std::string shell = R"(while jobs=$(ls -f pending | grep jsonc | sed -n 1,300p) && [[ $jobs ]]; do
      for job in $jobs; do
        [[ -e pending/$job ]] && mv pending/$job processing/ 2>/dev/null || continue
        read -r text <processing/$job && text=${text##*:} && echo ${text%\}\}} && mv processing/$job done/ || exit 1
      done
    done)";
  std::array<Process, 4> workers = {Process(shell, mnt / "jobs"), Process(shell, mnt / "jobs"), Process(php),
                                    Process(php)};
  std::multiset<std::string> done;
  for (Process& worker : workers) {
    const Finished outcome = worker.wait();
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_FALSE(outcome.output.empty());
    for (const std::string& line : split_lines(outcome.output)) done.insert(line);
  }
  EXPECT_EQ(done.size(), 10'000);
  for (int number = 1; number <= 10'000; ++number) ASSERT_EQ(done.count(std::to_string(number)), 1) << number;
  EXPECT_EQ(run_storh(root, "echo json_encode((new LogQueue($root, 'jobs'))->counts());"),
            R"({"pending":0,"processing":0,"done":10000})");
  EXPECT_EQ(list_names(mnt / "jobs/done").size(), 10'000);
}

}  // namespace
}  // namespace storhfs::test
