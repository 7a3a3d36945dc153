#include <fmt/format.h>

#include <future>
#include <list>

#include "tests/support/application.h"
#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// The real storh writes the indexed pages while the mount is in the middle of something.
class AgainstStorh : public StorhTest {
 protected:
  /// PHP in which `$store` is the pages, and `$id` page 0.
  [[nodiscard]] std::string application(const std::string& code) const {
    return "exec " + storh_command(root, "$store = new DocPerFileStore($root, 'pages'); $id = '" +
                                             nth_id(0).text() + "';" + code);
  }

  /// Saves page 0 into a batch, which cannot be written until `code` has run.
  void overtake_batch(const std::string& code) {
    const std::string reason = "changed by someone else before the batch was written";
    mount("-o commit=batch").expect_warning(reason);
    {
      UniqueFd lock = hold_lock();
      ASSERT_EQ(save(shown(nth_id(0)), good), 0);
      const Paused paused(mounted().daemon());
      lock.reset();
      output_of(application(code));
    }
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_THAT(errors(), HasSubstr(reason));
    EXPECT_EQ(rejected(), good);
  }

  /// Moves page 0 to another collection while storh has the lock, under which it then runs `code`.
  int move_while_locked(const std::string& code) {
    const OutsideWriter archive(root / "archive");
    std::future<int> moved;
    Process holder(application(R"($store->with_write_lock(function () use ($store, $id, $root) {
      echo 'locked';
      while (!file_exists("$root/../go")) usleep(1000);)" +
                               code + "});"));
    EXPECT_TRUE(eventually([&] { return !holder.output().empty(); }));
    moved = std::async(std::launch::async, [&] {
      return rename_errno(shown(nth_id(0)), mnt / "archive" / nth_id(0).file_name());
    });
    EXPECT_TRUE(eventually([&] { return flock_waits(mounted().daemon()) > 0; }));
    EXPECT_EQ(moved.wait_for(std::chrono::milliseconds(400)), std::future_status::timeout);
    write_file(work / "go", "");
    EXPECT_EQ(holder.wait().output, "locked");
    const int error = moved.get();
    EXPECT_EQ(read_file(archive.path_of(nth_id(0))), page_text(0));
    return error;
  }

  const std::string put_theirs = "$store->put(['slug' => 'theirs'], $id);";
};

TEST_F(AgainstStorh, ItsRecordsOfEveryEngineSurviveARemovalAndAnImport) {
  const std::string stores = R"($docs = new DocPerFileStore($root, 'docs');
    $log = new SegmentedLogStore($root, 'log'); $jobs = new LogQueue($root, 'jobs');)";
  run_storh(root, stores + R"(
    for ($n = 0; $n < 50; $n++) { $docs->put(['n' => $n]); $log->put(['n' => $n]); $jobs->enqueue(['n' => $n]); })");
  mount("-o unlink_delay=60");
  output_of(fmt::format(R"(for each in docs log jobs/pending; do
      {0} export root $each > export; rm mnt/$each/*.jsonc; {0} import root $each export
    done; sync mnt)",
                        program()),
            work.path());
  EXPECT_EQ(run_storh(root, stores + R"(
    echo iterator_count($docs->stream()), ' ', iterator_count($log->stream()), ' ', $jobs->counts()['pending'];)"),
            "50 50 50");
}

TEST_F(AgainstStorh, ItsPutOfTheSameDataCancelsARemoval) {
  output_of(application(put_theirs));
  mount("-o unlink_delay=60");
  fs::remove(shown(nth_id(0)));
  output_of(application(put_theirs));
  EXPECT_EQ(sync_errno(mnt), 0);
  EXPECT_THAT(read_file(shown(nth_id(0))), HasSubstr("theirs"));
}

TEST_F(AgainstStorh, ItsPutIsInTheRecordOrInTheBackup) {
  const std::size_t count = rounds(200);
  const OutsideWriter notes(root / "notes");
  notes.fill(count);
  excuse_refusals(mount("-o unlink_delay=60"));
  // For each id that it is sent, storh puts, sooner or later, while the sender renames.
  const std::string putter = R"($store = new DocPerFileStore($root, 'notes');
    for ($n = 0; $id = trim(fgets(STDIN)); $n++) { usleep($n % 20 * 20); $store->put(['theirs' => $id], $id); echo "\n"; })";
  output_of("coproc { " + storh_command(root, putter) + R"(; }
    perl -e '$| = 1; for (@ARGV) { print substr($_, 0, 36), "\n"; rename($_, "$_.old"); <STDIN> or die }
      print "\n"' *.jsonc <&${COPROC[0]} >&${COPROC[1]}
    wait; sync .)",
            mnt / "notes");
  EXPECT_EQ(output_of("cat * | grep theirs | sort -u | wc -l", mnt / "notes"), std::to_string(count) + '\n');
}

TEST_F(AgainstStorh, ItsPutOvertakesABatch) {
  overtake_batch(put_theirs);
  EXPECT_THAT(stored(0), HasSubstr("theirs"));
}

TEST_F(AgainstStorh, ItsDeleteOvertakesABatch) {
  overtake_batch("$store->delete($id);");
  EXPECT_FALSE(is_stored(0));
}

TEST_F(AgainstStorh, WhatItDeletesAfterARefusalCanBeMovedBackIn) {
  OutsideWriter(root / "archive").put(nth_id(0), page_text(0));
  mount().expect_warning("refused");
  ASSERT_EQ(save(shown(nth_id(0)), bad), EBADMSG);
  output_of(application("$store->delete($id);"));
  do_in_pages("mv ../archive/$R .");
  EXPECT_EQ(output_of(application("echo $store->get($id)?->data()['slug'];")), "page-0");
}

TEST_F(AgainstStorh, WhatItPutsIsNotUndoneByTheBackupAfterARefusal) {
  mount().expect_warning("refused");
  const std::string backup = read_file(shown(nth_id(0)));
  output_of(application(put_theirs));
  ASSERT_EQ(save(shown(nth_id(0)), bad), EBADMSG);
  EXPECT_EQ(save(shown(nth_id(0)), backup), 0);
  EXPECT_THAT(stored(0), HasSubstr("theirs"));
}

TEST_F(AgainstStorh, ItsPutDuringAMoveFailsTheMove) {
  const std::string reason = "changed while it was being moved";
  mount().expect_warning(reason);
  EXPECT_EQ(move_while_locked(put_theirs), EBUSY);
  EXPECT_THAT(errors(), HasSubstr(reason));
  EXPECT_THAT(stored(0), HasSubstr("theirs"));
}

TEST_F(AgainstStorh, ItsLockAloneOnlyDelaysAMove) {
  mount();
  EXPECT_EQ(move_while_locked(""), 0);
  EXPECT_FALSE(is_stored(0));
}

TEST_F(AgainstStorh, FourPhpWorkersCountToTwoHundredUnderFlock) {
  mount(open_to_application());
  std::list<Process> workers;
  while (workers.size() < 4) {
    workers.emplace_back(application("$path = '" + shown(nth_id(0)).string() + R"(';
      for ($n = 0; $n < 50; $n++) {
        $file = fopen($path, 'c+');
        flock($file, LOCK_EX);
        $record = json_decode(stream_get_contents($file), true);
        $record['data']['at']++;
        ftruncate($file, 0); rewind($file); fwrite($file, json_encode($record));
        flock($file, LOCK_UN);
        fclose($file);
      })"));
  }
  for (Process& worker : workers) EXPECT_EQ(worker.wait().output, "");
  EXPECT_EQ(output_of(application("echo $store->get($id)->data()['at'];")), "200");
}

}  // namespace
}  // namespace storhfs::test
