#include <fmt/core.h>
#include <sys/inotify.h>

#include <array>
#include <cstring>

#include "tests/support/application.h"
#include "tests/support/open_file.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A storh process that lives on between the pieces of PHP that it is given, and keeps their variables.
class StorhSession : Pinned {
 public:
  explicit StorhSession(const fs::path& root)
      : input_(make_pipe(), O_RDWR),
        process_("exec " + storh_command(root, kLoop) + " < " + word(scratch_ / "pipe")) {}

  [[nodiscard]] pid_t pid() const { return process_.pid(); }

  /// What `code` prints, and the message of what it throws.
  std::string ask(std::string code) {
    const std::size_t start = process_.output().size();
    std::ranges::replace(code, '\n', ' ');
    EXPECT_EQ(input_.write(code + '\n'), 0);
    EXPECT_TRUE(eventually([&] { return process_.output().find('\f', start) != std::string::npos; }))
        << process_.output();
    const std::string answer = process_.output().substr(start);
    return answer.substr(0, answer.find('\f'));
  }

  /// Lets it exit, so that it takes its markers away.
  void end() {
    EXPECT_EQ(input_.write("exit;\n"), 0);
    EXPECT_EQ(process_.wait().status, 0);
  }

 private:
  static constexpr const char* kLoop = R"(
    while ($code = fgets(STDIN)) {
      try {
        eval('use Storh\{Cache, CacheValidation, DocPerFileStore, LogQueue, SegmentedLogStore};' . $code);
      } catch (Throwable $thrown) {
        echo 'threw: ', $thrown->getMessage();
      }
      echo "\f";
    })";

  [[nodiscard]] fs::path make_pipe() const {
    output_of("mkfifo pipe", scratch_.path());
    return scratch_ / "pipe";
  }

  TempDir scratch_;
  OpenFile input_;
  Process process_;
};

/// Stands for the application where there is no storh: a process that runs `script`, and then only lives.
class StandInUser : Pinned {
 public:
  StandInUser(const std::string& script, const fs::path& directory)
      : process_("set -e; " + script + "; echo ready; exec sleep 600", directory) {
    EXPECT_TRUE(eventually([&] { return !process_.output().empty(); }));
    EXPECT_EQ(process_.output(), "ready\n");
  }

  [[nodiscard]] pid_t pid() const { return process_.pid(); }

  static constexpr const char* kLeavesMarker =
      "mkdir -p .storh/writers; touch .storh/writers/$$.0badc0de; chown -R --reference=. .storh";

 private:
  Process process_;
};

/// The names of the entries, in the directories that are under `top` now, to which one of `events` happens.
class EntryEvents {
 public:
  EntryEvents(const fs::path& top, std::uint32_t events)
      : inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    for (const std::string& directory : split_lines(output_of("find " + word(top) + " -type d")))
      watched_[::inotify_add_watch(inotify_.get(), directory.c_str(), events)] = directory;
    EXPECT_FALSE(watched_.contains(-1));
  }

  /// Those since the last call whose event has all of `flags`.
  [[nodiscard]] Names take(std::uint32_t flags = 0) const {
    Names paths;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = ::read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
      inotify_event event{};
      for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
        std::memcpy(&event, at, sizeof event);
        if (event.len > 0 && (event.mask & flags) == flags)
          paths.push_back(watched_.at(event.wd) / (at + sizeof event));
      }
    }
    return paths;
  }

 private:
  UniqueFd inotify_;
  std::map<int, fs::path> watched_;
};

auto asks_to_restart(pid_t pid) {
  return AllOf(ContainsRegex(fmt::format("pid {}([^0-9]|$)", pid)), HasSubstr("restart"));
}

class BesideApplication : public ApplicationTest {
 protected:
  /// Runs a storhfs command that must succeed, and returns its standard error.
  std::string complaints_of(const std::string& arguments, const std::string& launcher = "") const {
    return output_of(fmt::format("{} {} {} 2>&1 >/dev/null", launcher, program(), arguments), work.path());
  }
  [[nodiscard]] std::string exported(const std::string& collection) const {
    return output_of(program() + " export root " + collection, work.path());
  }
  /// Puts `bytes` in the store as a file of the application's.
  void plant(const fs::path& below_root, std::string_view bytes) const {
    write_file(root / below_root, bytes);
    output_of("chown -R --reference=. " + word(*below_root.begin()), root);
  }

  /// No pid is this high.
  static constexpr const char* kDeadMarker = ".storh/writers/4194305.0badc0de";
};

// Range indexes, of which a running storh remembers byte offsets.

/// The parameter is what builds the indexes anew.
class RangeIndexInUse : public BesideApplication, public testing::WithParamInterface<std::string> {
 protected:
  /// More pages than lie between two checkpoints of a range file.
  void fill_store() override {
    fs::remove_all(root / "pages/.storh/indexes");
    write_file(root / "pages/.storh/indexes/manifest.jsonc",
               R"({"fields":[{"field":"at","unique":false,"range":true},)"
               R"({"field":"rank","unique":true,"range":true}]})"
               "\n");
    for (std::uint64_t number = 0; number < 350; ++number) pages.put(nth_id(number), page_text(number));
    output_of(program() + " reindex root pages", work.path());
  }

  static bool through_mount() { return GetParam() == "description"; }

  /// Returns what storhfs had to say about it.
  std::string rebuild() {
    if (!through_mount()) return complaints_of(GetParam() + " root pages");
    do_in_pages(R"(sed 's/"indexes": *\[/&{"field":"title"},/' .collection.json > $WORK/description
      grep -q title $WORK/description; cp $WORK/description .collection.json)");
    return errors();
  }

  /// The same where the user must be told.
  std::string rebuild_with_warning() {
    if (through_mount()) mounted().expect_warning("restart");
    return rebuild();
  }

  /// After this, a new range file would have other offsets.
  void remove_first_pages() const { do_in_pages("rm $(ls | sed -n 2,60p); sync ."); }
  /// As a crash between a record and its indexes would. The index of `rank` stays right.
  void spoil_index_of_at() const { pages.put(nth_id(0), page_text(0, 7)); }

  [[nodiscard]] std::string rank_files() const {
    return output_of("stat -c '%n %i %s %y' 72616e6b.*", root / "pages/.storh/indexes/entries/range");
  }

  const std::string count_between = "echo count($store->query()->where('rank')->between(300, 340)->get());";
};

TEST_P(RangeIndexInUse, StaysInPlaceIfItVerifies) {
  mount();
  remove_first_pages();
  const StandInUser user("exec 3<> .storh/write.lock", root / "pages");
  const std::string before = rank_files();
  // storh reads the definitions once.
  EXPECT_EQ(rebuild_with_warning().find("restart") != std::string::npos, through_mount());
  EXPECT_EQ(rank_files(), before);
}

TEST_P(RangeIndexInUse, StaysInPlaceWhileAnotherIsRebuilt) {
  mount();
  remove_first_pages();
  spoil_index_of_at();
  const std::string before = rank_files();
  EXPECT_THAT(rebuild(), Not(HasSubstr("pid "))) << "nobody uses the collection";
  EXPECT_EQ(rank_files(), before);
}

TEST_P(RangeIndexInUse, IsRebuiltWithAWarningThatNamesEachUser) {
  mount();
  spoil_index_of_at();
  const StandInUser with_lock("exec 3<> .storh/write.lock", root / "pages");
  const StandInUser with_marker(StandInUser::kLeavesMarker, root / "pages");
  const auto names_both = AllOf(asks_to_restart(with_lock.pid()), asks_to_restart(with_marker.pid()));
  EXPECT_THAT(rebuild_with_warning(), names_both);
  if (through_mount()) {
    EXPECT_THAT(mounted().daemon().output(), names_both);
  }
}

TEST_P(RangeIndexInUse, GoesOnAnsweringStorh) {
  REQUIRE_STORH();
  StorhSession application(root);
  ASSERT_EQ(application.ask("$store = new DocPerFileStore($root, 'pages');" + count_between), "41");
  mount();
  remove_first_pages();
  rebuild();
  EXPECT_EQ(application.ask(count_between), "41");
  EXPECT_THAT(application.ask("$store->put(['rank' => 300]);"), HasSubstr("Unique index violation"));
  application.end();
}

TEST_P(RangeIndexInUse, AnswersStorhRightlyAfterTheRestartThatARebuildAsksFor) {
  REQUIRE_STORH();
  const std::string open = "$store = new DocPerFileStore($root, 'pages');";
  StorhSession application(root);
  ASSERT_EQ(application.ask(open + "$store->put(['slug' => 'theirs']);" + count_between), "41");
  mount();
  remove_first_pages();
  pages.remove(nth_id(100));
  EXPECT_THAT(rebuild_with_warning(), asks_to_restart(application.pid()));
  application.end();
  EXPECT_EQ(run_storh(root, open + count_between), "41");
}

INSTANTIATE_TEST_SUITE_P(Rebuilds, RangeIndexInUse, testing::Values("reindex", "repair", "description"),
                         [](const auto& each) { return each.param; });

TEST_F(BesideApplication, ARebuildInAnotherPidNamespaceStillAsksForARestart) {
  REQUIRE_ROOT();
  const std::string launcher = "unshare -pf --mount-proc --kill-child";
  if (run(launcher + " true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  pages.remove(nth_id(0));
  const StandInUser user("exec 3<> .storh/write.lock", root / "pages");
  EXPECT_THAT(complaints_of("reindex root pages", launcher), HasSubstr("restart"));
}

// Empty collections that the application has open.

/// `idle` is an empty collection of the parameter's engine.
class EmptyCollectionInUse : public BesideApplication, public testing::WithParamInterface<Engine> {
 protected:
  void fill_store() override {
    if (GetParam() == Engine::kDocuments) fs::create_directories(root / "idle/data");
    if (GetParam() == Engine::kLog) std::ignore = OutsideLog(root / "idle");
    if (is_queue()) write_file(root / "idle/queue.log", "");
    write_file(root / "idle" / lock_file(), "");
  }

  static bool is_queue() { return GetParam() == Engine::kQueue; }
  static std::string lock_file() {
    if (GetParam() == Engine::kDocuments) return ".storh/write.lock";
    return is_queue() ? "queue.lock" : "collection.lock";
  }

  [[nodiscard]] Finished remove_idle() const { return run("rm -r idle", mnt); }
  [[nodiscard]] int change_engine() const {
    return save(mnt / "idle/.collection.json",
                GetParam() == Engine::kLog ? R"({"engine":"queue"})" : R"({"engine":"log"})");
  }

  void expect_kept() {
    mounted().expect_warning("in use");
    const auto before = file_tree(root / "idle");
    const std::string description = read_file(mnt / "idle/.collection.json");
    EXPECT_THAT(remove_idle().output, HasSubstr(errno_text(EBUSY)));
    EXPECT_THAT(errors(), HasSubstr("in use"));
    const std::size_t told = errors().size();
    EXPECT_EQ(change_engine(), EBUSY);
    EXPECT_THAT(errors().substr(told), HasSubstr("in use"));
    EXPECT_EQ(file_tree(root / "idle"), before);
    EXPECT_EQ(read_file(mnt / "idle/.collection.json"), description);
  }

  void expect_removable() const {
    EXPECT_EQ(remove_idle().output, "");
    EXPECT_FALSE(fs::exists(root / "idle"));
  }
};

TEST_P(EmptyCollectionInUse, IsKeptWhileItsLockFileIsOpenForWriting) {
  mount();
  {
    const StandInUser user("exec 3<> " + lock_file(), root / "idle");
    expect_kept();
  }
  expect_removable();
}

TEST_P(EmptyCollectionInUse, IsKeptFromADaemonThatCannotSeeTheUsersPid) {
  REQUIRE_ROOT();
  const std::string launcher = "unshare -pf --mount-proc --kill-child";
  if (run(launcher + " true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  const StandInUser user("exec 3<> " + lock_file(), root / "idle");
  // The mount ends with the namespace.
  const std::string script =
      program() + " root mnt && { rm -r mnt/idle; cat mnt/.storhfs/errors; umount mnt; }";
  EXPECT_THAT(run("mkdir -p mnt; " + launcher + " bash -c " + word(script), work.path()).output,
              AllOf(HasSubstr(errno_text(EBUSY)), HasSubstr("in use")));
  EXPECT_TRUE(fs::exists(root / "idle" / lock_file()));
}

TEST_P(EmptyCollectionInUse, TakesAnotherEngineOnceTheUserHasGone) {
  mount().expect_warning("in use");
  {
    const StandInUser user("exec 3<> " + lock_file(), root / "idle");
    EXPECT_EQ(change_engine(), EBUSY);
  }
  EXPECT_EQ(change_engine(), 0);
  EXPECT_TRUE(fs::exists(root / "idle" / (GetParam() == Engine::kLog ? "queue.log" : "manifest.jsonc")));
}

TEST_P(EmptyCollectionInUse, IsNotKeptForAReaderOfItsLockFileOrForTheMountsOwnSaves) {
  mount();
  const fs::path record = mnt / (is_queue() ? "idle/pending" : "idle") / nth_id(0).file_name();
  ASSERT_EQ(save(record, record_text(nth_id(0))), 0);
  const StandInUser reader("exec 3< " + lock_file(), root / "idle");
  expect_removable();
}

TEST_P(EmptyCollectionInUse, GoesOnTakingStorhsWrites) {
  REQUIRE_STORH();
  StorhSession application(root);
  // A document store opens its lock file with its first write.
  ASSERT_EQ(application.ask("$store = new " + storh_class(GetParam()) + "($root, 'idle');" +
                            (is_queue() ? "" : "$store->delete($store->put(['n' => 0])->id());")),
            "");
  mount();
  expect_kept();
  EXPECT_EQ(application.ask(is_queue() ? "$store->enqueue(['n' => 1]);" : "$store->put(['n' => 1]);"), "");
  application.end();
  const std::string records = is_queue() ? "idle/pending" : "idle";
  EXPECT_THAT(exported(records), HasSubstr(R"("data":{"n":1})"));
  EXPECT_TRUE(eventually([&] { return run("ls " + records + "/*.jsonc", mnt).status == 0; }));
  expect_removable();
}

INSTANTIATE_TEST_SUITE_P(Engines, EmptyCollectionInUse,
                         testing::Values(Engine::kDocuments, Engine::kLog, Engine::kQueue),
                         [](const auto& each) { return storh_class(each.param); });

/// storh leaves no marker in a queue.
class EmptyMarkedCollection : public EmptyCollectionInUse {};

TEST_P(EmptyMarkedCollection, IsKeptWhileAMarkersProcessLives) {
  mount();
  {
    const StandInUser user(StandInUser::kLeavesMarker, root / "idle");
    expect_kept();
  }
  expect_removable();
}

INSTANTIATE_TEST_SUITE_P(Engines, EmptyMarkedCollection, testing::Values(Engine::kDocuments, Engine::kLog),
                         [](const auto& each) { return storh_class(each.param); });

// Directories that the application's scans and sweeps enter.

class ApplicationsDirectories : public BesideApplication {
 protected:
  void SetUp() override {
    BesideApplication::SetUp();
    REQUIRE_ROOT();
  }

  /// Saves as many records, each into a bucket that is not there yet.
  void make_buckets(const fs::path& collection, std::size_t count) const {
    for (std::size_t bucket = 0; bucket < count; ++bucket) {
      const RecordId id = id_from(fmt::format("018bcfe6-0000-7000-8000-{:02x}0000000000", bucket));
      ASSERT_EQ(save(mnt / collection / id.file_name(), record_text(id)), 0);
    }
  }

  /// With `pages` as ROOT, makes every kind of directory that storhfs keeps for itself.
  static void fill_state_directory(Mount& mount) {
    mount.expect_warning("refused");
    EXPECT_EQ(save(mount / nth_id(9).file_name(), "x"), EBADMSG);
    output_of(R"(umask 077
      mkdir -m 700 .private .private/inner; echo secret > .private/inner/file
      mkdir -m 755 .later; chmod 0 .later
      mkdir .given; chown 1:1 .given
      mkdir .snapshots/kept)",
              mount.path());
  }

  /// Prints only what goes wrong.
  static std::string walk_as_application(const std::string& tops = ".") {
    return as_user(kApplicationUid) + "find " + tops + " -false";
  }
};

TEST_F(ApplicationsDirectories, NeverChangeOwnerOrModeOnceTheyAreThere) {
  plant("fresh/.storh/write.lock", "");
  mount();
  const EntryEvents under_pages(root / "pages", IN_ATTRIB);
  const EntryEvents under_fresh(root / "fresh", IN_ATTRIB);
  make_buckets("pages", 3);
  make_buckets("fresh", 3);
  do_in_pages(
      R"(echo '{"engine":"doc","indexes":[{"field":"a"},{"field":"b"}]}' > ../fresh/.collection.json)");
  write_file(pages.path_of(nth_id(1)), "corrupt");
  output_of(fmt::format(R"(umask 077; {0} repair root pages; {0} reindex root pages
      echo '{{"a":1}}' | {0} put root pages; echo '{{"a":1}}' | {0} import root pages)",
                        program()),
            work.path());
  EXPECT_THAT(under_pages.take(IN_ISDIR), IsEmpty());
  EXPECT_THAT(under_fresh.take(IN_ISDIR), IsEmpty());
}

TEST_F(ApplicationsDirectories, LetStorhScanWhileSavesMakeBuckets) {
  REQUIRE_STORH();
  mount();
  write_file(work / "scanning", "");
  Process scanner("exec " + storh_command(root, R"($store = new DocPerFileStore($root, 'pages');
    echo 'scanning';
    while (file_exists("$root/../scanning")) {
      clearstatcache();
      $store->stream()->current();
    })"));
  ASSERT_TRUE(eventually([&] { return !scanner.output().empty(); }));
  make_buckets("pages", rounds(256));
  fs::remove(work / "scanning");
  EXPECT_EQ(scanner.wait().output, "scanning");
}

TEST_F(ApplicationsDirectories, AreAllOpenToItWhenRootIsTheCollection) {
  Mount direct(root / "pages", mnt);
  fill_state_directory(direct);
  EXPECT_EQ(run(walk_as_application(), root / "pages").output, "");
  EXPECT_EQ(output_of("stat -c %a:%u .private .later .given", mnt), "700:0\n0:0\n700:1\n");
}

TEST_F(ApplicationsDirectories, AreOpenToItWhileSnapshotsAndScratchDirectoriesAreMade) {
  const Mount direct(root / "pages", mnt);
  make_buckets(".", 50);
  write_file(work / "walking", "");
  Process walker(
      "echo walking; while [ -e ../../walking ]; do " + walk_as_application(". . . . . . . .") + "; done",
      root / "pages");
  ASSERT_TRUE(eventually([&] { return !walker.output().empty(); }));
  output_of(fmt::format(R"(umask 077; for n in $(seq {}); do
      mkdir .snapshots/s .private; rmdir .snapshots/s .private
    done)",
                        rounds(20)),
            mnt);
  fs::remove(work / "walking");
  EXPECT_THAT(walker.wait().output, Not(HasSubstr(errno_text(EACCES))));
}

TEST_F(ApplicationsDirectories, LetStorhSweepWhenRootIsTheCollection) {
  REQUIRE_STORH();
  plant(fs::path("pages") / kDeadMarker, "");
  Mount direct(root / "pages", mnt);
  fill_state_directory(direct);
  EXPECT_EQ(run_storh(root, "echo iterator_count((new DocPerFileStore($root, 'pages'))->stream());"), "3");
  EXPECT_FALSE(fs::exists(root / "pages" / kDeadMarker)) << "storh has not swept";
  EXPECT_EQ(read_file(mnt / ".private/inner/file"), "secret\n");
}

// Writer markers. storh sweeps a collection when it finds one that it cannot signal, or no `writers/`.

/// `notes` is a collection of the parameter's engine.
class WriterMarkers : public BesideApplication, public testing::WithParamInterface<Engine> {
 protected:
  void fill_store() override {
    if (GetParam() == Engine::kLog) {
      OutsideLog(root / "notes").put(nth_id(0));
    } else {
      OutsideWriter(root / "notes").put(nth_id(0));
    }
    fs::create_directories(root / "notes/.storh/writers");
  }

  void save_note(const std::string& collection, std::uint64_t number) const {
    ASSERT_EQ(save(mnt / collection / nth_id(number).file_name(), record_text(nth_id(number))), 0);
  }
};

TEST_P(WriterMarkers, AreNeverWritten) {
  const EntryEvents made(root / "notes/.storh/writers", IN_CREATE | IN_MOVED_TO);
  for (const std::string arguments : {"", "-o commit=batch"}) {
    mount(arguments);
    save_note("notes", 1);
    output_of(
        "sync .; rm " + nth_id(1).file_name() + "; mkdir ../.snapshots/s; rmdir ../.snapshots/s; sync .",
        mnt / "notes");
  }
  output_of(fmt::format(R"(echo '{{"a":1}}' | {0} put root notes; echo '{{"a":1}}' | {0} import root notes
      {0} verify root notes; {0} repair root notes)",
                        program()),
            work.path());
  EXPECT_THAT(made.take(), IsEmpty());
}

TEST_P(WriterMarkers, HaveTheirDirectoryAfterASave) {
  fs::remove(root / "notes/.storh/writers");
  mount();
  fs::create_directory(mnt / "new");
  if (GetParam() == Engine::kLog) {
    ASSERT_EQ(save(mnt / "new/.collection.json", R"({"engine":"log"})"), 0);
  }
  for (const std::string collection : {"notes", "new"}) {
    save_note(collection, 1);
    EXPECT_THAT(list_names(root / collection / ".storh/writers"), IsEmpty()) << collection;
  }
}

TEST_P(WriterMarkers, GiveStorhNoReasonToSweep) {
  REQUIRE_STORH();
  plant("notes/.canary.tmp", "");
  output_of("touch -d '1 hour ago' notes/.canary.tmp", root);
  const auto opening_sweeps = [&] {
    run_storh(root, "new " + storh_class(GetParam()) + "($root, 'notes');");
    return !fs::exists(root / "notes/.canary.tmp");
  };
  mount();
  save_note("notes", 1);
  EXPECT_FALSE(opening_sweeps());
  save_note("notes", 2);
  mounted().crash();
  EXPECT_FALSE(opening_sweeps()) << "after the daemon's crash";
  plant(fs::path("notes") / kDeadMarker, "");
  EXPECT_TRUE(opening_sweeps()) << "after the application's own crash";
}

INSTANTIATE_TEST_SUITE_P(Engines, WriterMarkers, testing::Values(Engine::kDocuments, Engine::kLog),
                         [](const auto& each) { return storh_class(each.param); });

// A queue with a torn tail. A worker that has read it goes on to write after it, unless the file's size
// differs from that of the good lines.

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

// Fields whose names PHP takes for numbers.

class NumberNamedFields : public BesideApplication {
 protected:
  void fill_store() override { OutsideWriter(root / "years").put(nth_id(0)); }

  [[nodiscard]] int index(const std::string& definitions) const {
    return save(mnt / "years/.collection.json", R"({"engine":"doc","indexes":[)" + definitions + "]}");
  }

  const Names harmless = {R"({"field":"2024"})", R"({"field":"1e3"},{"field":"title"})",
                          R"({"field":"1e3"},{"field":"010","unique":true})",
                          R"({"field":"1e3","range":true})", R"({"field":"2024a"},{"field":"y2024"})"};
};

TEST_F(NumberNamedFields, AreRefusedWhereStorhWouldThrow) {
  mount().expect_warning("refused");
  const std::string before = read_file(mnt / "years/.collection.json");
  for (const auto& [name, definitions] : std::vector<std::pair<std::string, std::string>>{
           {"2024", R"({"field":"2024"},{"field":"title"})"},
           {"2024", R"({"field":"slug","unique":true},{"field":"2024"})"},
           {"2024", R"({"field":"2024","unique":true},{"field":"at","range":true})"},
           {"2024", R"({"field":"2024","range":true})"},
           {"-57", R"({"field":"-57"},{"field":"title"})"},
           {"1e3", R"({"field":"1e3"},{"field":"010"})"}}) {
    SCOPED_TRACE(definitions);
    const std::size_t told = errors().size();
    EXPECT_EQ(index(definitions), EBADMSG);
    const std::string reason = errors().substr(told);
    EXPECT_THAT(reason.substr(0, reason.find("(kept as")), AllOf(HasSubstr(name), HasSubstr("number")));
    EXPECT_EQ(read_file(mnt / "years/.collection.json"), before);
  }
}

TEST_F(NumberNamedFields, AreAcceptedElsewhere) {
  mount();
  for (const std::string& definitions : harmless) EXPECT_EQ(index(definitions), 0) << definitions;
}

TEST_F(NumberNamedFields, LetStorhPutWhereTheyAreAccepted) {
  REQUIRE_STORH();
  mount();
  for (const std::string& definitions : harmless) {
    ASSERT_EQ(index(definitions), 0) << definitions;
    const Finished put = run(storh_command(root, R"($store = new DocPerFileStore($root, 'years');
      $data = ['2024' => 1, '1e3' => 2, '010' => uniqid(), 'title' => 't', '2024a' => 3, 'y2024' => 4];
      $store->put(['title' => 'u'] + $data, $store->put($data)->id());)"));
    EXPECT_EQ(put.output, "") << definitions;
  }
}

// Imports into a queue.

/// The parameter names the queue to `import`.
class ImportedJobs : public BesideApplication, public testing::WithParamInterface<std::string> {
 protected:
  void fill_store() override { write_file(root / "jobs/queue.log", ""); }

  void import_rows(const std::string& rows, const std::string& collection = GetParam()) const {
    write_file(work / "rows", rows);
    complaints_of("import root " + collection + " rows");
  }

  static std::string row(std::uint64_t number, const std::string& members) {
    return fmt::format("{{\"id\":\"{}\",{}}}\n", nth_id(number).text(), members);
  }

  const std::string rows_with_ids = row(0, R"("payload":{"n":0})") + row(1, R"("payload":[])") +
                                    row(2, R"("payload":{"data":{"n":2}})") + row(3, R"("payload":"text")") +
                                    row(4, R"("task":"render")");
  const std::string row_without_id = "{\"payload\":{\"n\":5}}\n";
};

TEST_P(ImportedJobs, TakeTheirPayloadFromTheRow) {
  import_rows(rows_with_ids + row_without_id);
  const auto whole = [](std::uint64_t number, const std::string& members) {
    return record_text(nth_id(number), split_lines(row(number, members)).front());
  };
  EXPECT_THAT(exported("jobs/pending"),
              AllOf(testing::StartsWith(record_text(nth_id(0), R"({"n":0})") + record_text(nth_id(1), "[]") +
                                        record_text(nth_id(2), R"({"data":{"n":2}})") +
                                        whole(3, R"("payload":"text")") + whole(4, R"("task":"render")")),
                    testing::EndsWith("\"data\":{\"n\":5}}\n")));
}

/// storh would drop such a key in silence.
TEST_P(ImportedJobs, AreRefusedIfAKeyBesideThePayloadWouldBeLost) {
  write_file(work / "rows", row(0, R"("payload":{"n":0},"ts":5)"));
  const Finished refused = run(program() + " import root " + GetParam() + " rows", work.path());
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr(R"("ts" beside "id" and "payload" would be lost)"));
}

TEST_P(ImportedJobs, CanComeFromAnExport) {
  const std::string rows = row(0, R"("data":{"n":0})") + row(1, R"("data":{"payload":{"n":1}})");
  import_rows(rows);
  EXPECT_EQ(exported("jobs/pending"), rows);
}

TEST_P(ImportedJobs, AreThoseThatStorhMakesOfTheSameRows) {
  REQUIRE_STORH();
  import_rows(rows_with_ids + row_without_id);
  const auto claimed_from = [&](const std::string& queue) {
    return run_storh(root, "foreach ((new LogQueue($root, '" + queue + R"('))->claimMany(9) as $n => $job)
      echo $n < 5 ? $job->id() : 'a new id', ' ', json_encode($job->data()), "\n";)");
  };
  run_storh(root, R"((new LogQueue($root, 'theirs'))
    ->enqueueMany(array_map(fn($row) => json_decode($row, true), file("$root/../rows")));)");
  EXPECT_EQ(claimed_from("jobs"), claimed_from("theirs"));
}

INSTANTIATE_TEST_SUITE_P(Names, ImportedJobs, testing::Values("jobs", "jobs/pending"),
                         [](const auto& each) { return each.index == 0 ? "queue" : "state"; });

TEST_F(BesideApplication, APayloadIsAnOrdinaryFieldOfAnImportedDocument) {
  write_file(work / "rows", "{\"payload\":{\"n\":1}}\n");
  complaints_of("import root pages rows");
  EXPECT_THAT(exported("pages"), HasSubstr(R"("data":{"payload":{"n":1}})"));
}

// What storhfs cannot mend, and the manual says so. If one of these fails, storh has changed.

class StorhsOwnLimits : public StorhTest {};

TEST_F(StorhsOwnLimits, ATrustingCacheMissesASaveAndTheNextPutLeavesAWrongIndex) {
  StorhSession application(root);
  const std::string kinds =
      "echo $trusting->get($id)->data()['kind'], ' ', $checking->get($id)->data()['kind'];";
  ASSERT_EQ(application.ask("$id = '" + nth_id(0).text() + R"(';
    $trusting = new DocPerFileStore($root, 'pages', cache: Cache::memory(),
                                    cache_validation: CacheValidation::TRUST);
    $checking = new DocPerFileStore($root, 'pages', cache: Cache::memory());)" +
                            kinds),
            "k0 k0");
  mount();
  ASSERT_EQ(save(shown(nth_id(0)), page_text(0, 10)), 0);
  EXPECT_EQ(application.ask(kinds), "k0 k10");
  EXPECT_EQ(application.ask("$trusting->put($trusting->get($id)->data(), $id);"), "");
  application.end();
  EXPECT_THAT(store_problems(root), Not(IsEmpty()));
  output_of(program() + " reindex root pages", work.path());
}

TEST_F(StorhsOwnLimits, CursorPagingSkipsALogRecordThatWasEdited) {
  const std::string open = "$log = new SegmentedLogStore($root, 'events');";
  const std::string page_through = open + R"(
    $query = $log->query();
    while ($page = $query->limit(2)->get()) {
      foreach ($page as $record) echo $record->data()['n'];
      $query = $log->query()->cursor($record->id());
    })";
  run_storh(root, open + "for ($n = 0; $n < 6; $n++) $log->put(['n' => $n]);");
  ASSERT_EQ(run_storh(root, page_through), "012345");
  mount();
  output_of(R"(sed -i 's/"n":1/&,"edited":true/' $(ls | sed -n 2p))", mnt / "events");
  EXPECT_EQ(run_storh(root, page_through), "02345");
  EXPECT_EQ(run_storh(root, open + "foreach ($log->stream() as $record) echo $record->data()['n'];"),
            "023451");
}

}  // namespace
}  // namespace storhfs::test
