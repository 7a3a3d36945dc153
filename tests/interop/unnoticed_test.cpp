#include <fmt/format.h>

#include "tests/support/application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

// Of the pages and events, the "fixed" ones never change, the "edited" ones are always there, and the
// "passing" ones come and go. The start of an id tells which it is.

constexpr const char* kUnnoticedStore = R"(
  $pages = new DocPerFileStore($root, 'site');
  $events = new SegmentedLogStore($root, 'events');
  new LogQueue($root, 'jobs');
  $id = fn($n) => sprintf('018bcfe5-0000-7000-8000-%02x%010d', $n % 4, $n);
  $rows = array_map(fn($n) => ['id' => $id($n), 'data' => $n < 4
    ? ['kind' => 'edited', 'status' => 'draft', 'rank' => $n, 'note' => 'x']
    : ['kind' => 'fixed', 'status' => $n % 10 ? 'live' : 'draft', 'rank' => $n]
      + ($n % 50 ? [] : ['slug' => "page-$n"])
  ], range(0, 303));
  $pages->putMany($rows);
  // As these go, a range file that is written anew has other offsets than those that the application knows.
  for ($n = 0; $n < 40; $n++) $pages->put(['rank' => $n + 10.5], str_replace('e5-0000', 'e6-0001', $id($n)));
  $pages->indexes()->define_field('kind')->define_field('status')->define_field('slug', unique: true)
    ->define_field('rank', unique: true, range: true)->sync();
  $events->appendMany(array_slice($rows, 0, 24));
)";

/// Works with handles that it keeps for life and with new ones, by turns, for as long as `running` is there.
/// It adds a byte to `passes` each time. Prints each thing that went wrong once, and then whose jobs it did.
constexpr const char* kUnnoticedApplication = R"(
  $work = dirname($root);
  $problems = $done = [];
  $enqueued = 0;
  function expect($what, $right, $answer) {
    global $problems;
    try {
      if (($got = $answer()) === $right) return;
      $problem = "$what: " . json_encode($got) . ' for ' . json_encode($right);
    } catch (Throwable $thrown) {
      $problem = "$what threw: " . $thrown->getMessage();
    }
    if (!isset($problems[$what])) echo $problems[$what] = $problem, "\n";
  }
  function lasting($records) {
    return count(array_filter([...$records], fn($record) => str_starts_with($record->id(), '018bcfe5')));
  }
  function refuses($pages, $data) {
    try {
      $pages->delete($pages->put($data)->id());
      return false;
    } catch (Storh\StorageException $thrown) {
      return str_contains($thrown->getMessage(), 'Unique index violation') ?: throw $thrown;
    }
  }
  function use_pages($pages, $pass) {
    // storh lists the files and then reads them, and throws at one that anyone, storh too, has just deleted.
    $scan = Storh\RecordQuery::all()->continue_on_error(fn($id, $thrown) =>
      str_starts_with($id, '018bcfe6') && str_contains($thrown->getMessage(), 'Could not read')
        ?: throw $thrown);
    $where = fn($field) => $pages->query()->where($field);
    expect('scan', 304, fn() => lasting($pages->stream($scan)));
    expect('equality', 4, fn() => count($where('kind')->eq('edited')->get()));
    expect('count', 300, fn() => $where('kind')->eq('fixed')->count());
    expect('compound', 30, fn() => count($where('kind')->eq('fixed')->where('status')->eq('draft')->get()));
    expect('range', range(220, 260), fn() => array_map(fn($page) => $page->data()['rank'],
      $where('rank')->between(220, 260)->orderBy('rank')->get()));
    expect('unique', 250, fn() => $where('slug')->eq('page-250')->first()?->data()['rank']);
    expect('duplicate', true, fn() => refuses($pages, ['slug' => 'page-100']));
    expect('duplicate in a range', true, fn() => refuses($pages, ['rank' => 220]));
    // The size differs from one version to the next, or the other handle's cache would miss the change.
    $own = ['kind' => 'own', 'status' => 'live', 'slug' => "own-$pass", 'rank' => 100000 + $pass,
      'pad' => str_repeat('x', $pass)];
    expect('put', $own, function () use ($pages, $own, $where) {
      $pages->put($own, '018bcfe7-0000-7000-8000-000000000000');
      return $where('rank')->between($own['rank'], $own['rank'])->first()?->data();
    });
  }
  // storh reads a log without the lock, and throws at a line that anyone, storh too, is still appending.
  function between_appends($read) {
    global $root;
    try {
      return $read();
    } catch (Storh\StorageException $thrown) {
      if (!str_contains($thrown->getMessage(), 'segmented log line')) throw $thrown;
      flock($lock = fopen("$root/events/collection.lock", 'r'), LOCK_EX);
      return $read();
    }
  }
  function use_events($events, $pass) {
    $fixed = $events->query()->where('kind')->eq('fixed');
    expect('log scan', 24, fn() => between_appends(fn() => lasting($events->stream())));
    expect('log query', 20, fn() => count(between_appends($fixed->get(...))));
    expect('log put', $pass, fn() => $events->get($events->put(['pass' => $pass])->id())?->data()['pass']);
  }
  function use_jobs($jobs) {
    global $done, $enqueued;
    expect('enqueue', true, fn() => is_string($jobs->enqueue(['by' => 'application'])));
    $enqueued++;
    expect('claim', true, function () use ($jobs, &$done) {
      while ($job = $jobs->claim()) {
        if (isset($done[$job->id()])) return 'one job twice';
        $done[$job->id()] = $job->data()['by'];
        $jobs->complete($job->id(), false);
      }
      return true;
    });
  }
  $open = fn() => [new DocPerFileStore($root, 'site'), new SegmentedLogStore($root, 'events'),
    new LogQueue($root, 'jobs')];
  $kept = $open();
  for ($pass = 0, $last = false; !$last; $pass++) {
    clearstatcache();
    $last = !file_exists("$work/running");
    expect('open', 3, function () use ($open, &$new) { return count($new = $open()); });
    [$pages, $events, $jobs] = $pass % 2 ? $new : $kept;
    use_pages($pages, $pass);
    use_events($events, $pass);
    use_jobs($jobs);
    @file_put_contents("$work/passes", '.', FILE_APPEND);
  }
  expect('own events', $pass, fn() => count($open()[1]->query()->where('pass')->exists()->get()));
  $by = array_count_values($done);
  expect('own jobs', $enqueued, fn() => $by['application']);
  echo $by['root'] ?? 0, " jobs of root's\n";
)";

/// Shell functions for root. storh's sweep would remove the canaries, and so does `storhfs repair`.
constexpr const char* kUnnoticedTools = R"sh(
  trap 'echo "failed: $BASH_COMMAND"' ERR; set -E
  canaries='root/site/data/00/.canary.tmp root/events/segments/.canary.tmp'
  plant_canaries() {
    for each in $canaries; do
      touch -d '1 hour ago' canary; chown --reference=root canary; mv canary $each
    done
  }
  let_application_reopen() {
    local enough=$(($(stat -c %s passes) + 2)) deadline=$((SECONDS + 30))
    until (($(stat -c %s passes) >= enough)); do ((SECONDS < deadline)); sleep 0.005; done
  }
  check_canaries() {
    let_application_reopen
    for each in $canaries; do [ -e $each ] || { echo "swept: $each"; exit 1; }; done
  }
  edited() { printf '018bcfe5-0000-7000-8000-%02x%010d.jsonc' $1 $1; }
  # Writes a new passing record, whose bucket is new too, in a directory. Sets $name.
  made=0
  add() {
    made=$((made + 1))
    printf -v name '018bcfe6-0000-7000-8000-%02x%010d.jsonc' $((4 + made % 252)) $made
    printf '{"id":"%s","data":'$data'}\n' ${name%.*} $((1000 + made)) > $1/$name
  }
  data='{"by":"root","kind":"passing","status":"draft","colour":"red","rank":%d}'
  longer='s/"note":"/&x/'
)sh";

/// Gives the application five jobs.
constexpr const char* kUnnoticedRound = R"sh(
  for each in mnt/site mnt/events batched/site batched/events; do
    sed "$longer" $each/$(edited 0) > version; cat version > $each/$(edited 0)
    sed -i -E "$longer; s/draft/&s/; s/(\"rank\":)[0-9.]+/\11.$((made + 1))1/" $each/$(edited 1)
    mv $each/$(edited 2) $each/backup~; sed "$longer" $each/backup~ > $each/$(edited 2); rm $each/backup~
    add $each
    add $each; rm $each/$name
    add $each; mv $each/$name $each/../archive/
    add $each/../archive; mv $each/../archive/$name $each/
    mkdir -m 700 $each/.scratch; echo x > $each/.scratch/file; echo x > $each/notes.txt
    rm -r $each/.scratch $each/notes.txt
    sync $each
  done

  rm $(ls mnt/site/018bcfe6-0001-* | sed -n 1,10p)

  add mnt/jobs/pending
  add batched/jobs/pending; sync batched
  add mnt/jobs/processing; sed -i 's/red/blue/' mnt/jobs/processing/$name
  mv mnt/jobs/processing/$name mnt/jobs/pending/
  add mnt/jobs/processing; mv mnt/jobs/processing/$name mnt/jobs/done/; rm mnt/jobs/done/$name
  sync mnt

  # The application reads the definitions once, so only a field that it never writes may come and go.
  cat mnt/site/.collection.json > description
  sed 's/"indexes": *\[/&{"field":"colour"},/' description > mnt/site/.collection.json
  grep -q colour mnt/site/.collection.json
  let_application_reopen
  cp description mnt/site/.collection.json

  mkdir mnt/.snapshots/now; cat mnt/.snapshots/now/site/$(edited 0) > /dev/null; rmdir mnt/.snapshots/now
  storhfs-backup mnt backup --delete --quiet

  {
    for each in site events jobs; do
      echo '{"by":"root"}' | storhfs put root $each
      echo '{"by":"root"}' | storhfs import root $each
    done
    for each in site events jobs/pending; do storhfs export root $each; done
    storhfs stats root
    storhfs verify root
    storhfs status mnt
    storhfs reindex root site
  } > /dev/null
  check_canaries
  for each in site events jobs; do storhfs repair root $each > /dev/null; done
  plant_canaries
  check_canaries
)sh";

/// The parameter says whether the application has a pid namespace of its own, as in a container.
class Unnoticed : public StorhTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    StorhTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    if (GetParam() && run("unshare -pf --mount-proc true").status != 0)
      GTEST_SKIP() << "cannot make a pid namespace";
  }

  [[nodiscard]] std::string application() const {
    std::string command = "exec " + storh_command(root, kUnnoticedApplication);
    if (!GetParam()) return command;
    // The new mount namespace has copies of other tests' mounts, which would keep their daemons from ending.
    return "exec unshare -pf --mount-proc --propagation private bash -c " +
           word("umount -acil -t fuse.storhfs 2> /dev/null; " + command);
  }

  [[nodiscard]] Finished as_root(const std::string& script) const {
    return run(fmt::format("set -e; PATH=$(dirname {}):{}:$PATH\n{}\n{}", program(),
                           word(source_dir() / "mount-scripts"), kUnnoticedTools, script),
               work.path());
  }
};

TEST_P(Unnoticed, ByARunningApplicationAreAllSavesAndCommands) {
  const std::size_t count = std::max<std::size_t>(rounds(3), 1);
  run_storh(root, kUnnoticedStore);
  ASSERT_EQ(as_root("plant_canaries; touch running passes; chown --reference=root passes").output, "");
  Process running(application());
  ASSERT_TRUE(eventually([&] { return fs::file_size(work / "passes") > 0; })) << running.output();
  {
    // A removed record that is made again must never be missing, however slow the machine is.
    mount("-o unlink_delay=60").expect_warning("restart");
    const Mount batched(root, work / "batched", "-o commit=batch,unlink_delay=60");
    fs::create_directory(mnt / "archive");
    const Finished finished =
        as_root(fmt::format("for round in $(seq {}); do {} done", count, kUnnoticedRound));
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.output, "");
    EXPECT_THAT(split_lines(errors()), testing::Each(testing::HasSubstr("the indexes have changed")));
  }
  unmount();
  fs::remove(work / "running");
  EXPECT_EQ(running.wait().output, fmt::format("{} jobs of root's\n", count * 5));
  for (const std::string collection : {"site", "events", "jobs", "archive"})
    EXPECT_THAT(store_problems(root, collection), testing::IsEmpty()) << collection;

  // A sweep would have shown.
  for (const std::string collection : {"site", "events"})
    fs::remove_all(root / collection / ".storh/writers");
  run_storh(root, "new DocPerFileStore($root, 'site'); new SegmentedLogStore($root, 'events');");
  EXPECT_EQ(output_of("find site events -name .canary.tmp", root), "");
}

INSTANTIATE_TEST_SUITE_P(Application, Unnoticed, testing::Bool(),
                         [](const auto& each) { return each.param ? "InItsOwnPidNamespace" : "BesideUs"; });

}  // namespace
}  // namespace storhfs::test
