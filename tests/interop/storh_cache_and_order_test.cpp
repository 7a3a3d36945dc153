#include <fmt/format.h>

#include "engine/os/os.h"
#include "tests/support/beside_application.h"

namespace storhfs::test {
namespace {

using BesideStorhsCache = StorhTest;

TEST_F(BesideStorhsCache, NoSaveIsHiddenAndNoneHidesALaterWrite) {
  mount();
  const std::string open = fmt::format(
      "$store = new DocPerFileStore($root, 'notes', null, Cache::memory()); $id = '{}';", nth_id(0).text());
  const std::string get = "clearstatcache(); echo $store->get($id)->data()['n'];";
  const fs::path note = mnt / "notes" / nth_id(0).file_name();
  StorhSession reader(root);
  StorhSession writer(root);
  ASSERT_EQ(writer.ask(open), "");
  ASSERT_EQ(reader.ask(open + "$store->put(['n' => 10], $id);" + get), "10");
  for (int value = 11; value < 41; ++value) {
    write_file(work / "new", record_text(nth_id(0), fmt::format(R"({{"n":{}}})", value)));
    output_of(fmt::format("{} new {}", value % 2 == 0 ? "cp" : "cp -p --no-preserve=ownership", word(note)),
              work.path());
    EXPECT_EQ(reader.ask(get), std::to_string(value));
  }
  // In a second that no save has had, since storh's own writers hide their writes from each other too.
  const std::int64_t saved = to_timespec(Os().wall_time()).tv_sec;
  ASSERT_TRUE(eventually(
      [&] { return to_timespec(Os().wall_time() - std::chrono::milliseconds(20)).tv_sec > saved; }));
  ASSERT_EQ(writer.ask("$store->put(['n' => 99], $id);"), "");
  EXPECT_EQ(reader.ask(get), "99");
  reader.end();
  writer.end();
}

TEST_F(BesideStorhsCache, ARunningWorkerGetsEditedJobsInTheirOrder) {
  mount();
  StorhSession worker(root);
  ASSERT_EQ(
      worker.ask(
          "$queue = new LogQueue($root, 'jobs'); foreach ([0, 1, 2, 3] as $n) $queue->enqueue(['n' => $n]);"),
      "");
  output_of("sed -i s/:1/:7/ *.jsonc; " + program() + " update .where/n/eq/0 --set n=8",
            mnt / "jobs/pending");
  EXPECT_EQ(
      worker.ask(
          "while ($job = $queue->claim()) echo $job->data()['n']; echo $queue->verify()['ok'] ? ' ok' : '';"),
      "8723 ok");
  worker.end();
}

}  // namespace
}  // namespace storhfs::test
