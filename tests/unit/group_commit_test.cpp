#include <gmock/gmock.h>
#include <sys/file.h>
#include <future>
#include <latch>

#include "engine/bulk/group_commit.h"
#include "tests/support/indexed_store.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// A first save stands still in its commit, so that the next ones queue up.
class GroupCommits : public testing::Test {
 protected:
  static constexpr int kBusy = -1;

  GroupCommits() {
    make_indexed_pages(work.path(), 3);
    os.before_call = [this](OsCall what, int fd) {
      if (what == OsCall::kLock && locks_++ == 0) {
        has_begun_.count_down();
        may_go_on_.wait();
      }
      return first_is_done() && in_second_commit ? in_second_commit(what, fd) : 0;
    };
  }

  void TearDown() override { os.before_call = nullptr; }

  /// The errno of the save, or kBusy.
  int save(const Caller& caller, std::uint64_t number, const std::string& text) {
    try {
      return errno_of([&] { require_success(group.commit(caller, {nth_id(number), Put{text}})); });
    } catch (const LockBusy&) {
      return kBusy;
    }
  }

  void begin_first() {
    first_ = std::async(std::launch::async, [this] {
      first_thread_ = std::this_thread::get_id();
      return save(request, 0, page_text(0, 1));
    });
    has_begun_.wait();
  }

  void queue(std::uint64_t number, const std::string& text, const Caller& caller) {
    queued_.push_back(std::async(std::launch::async, [&, this, number, text] {
      const int result = save(caller, number, text);
      ++returned;
      return result;
    }));
    ASSERT_TRUE(eventually([&] { return group.queued() == queued_.size(); }));
  }
  void queue_pages(std::uint64_t count) {
    for (std::uint64_t number = 10; number < 10 + count; ++number) queue(number, page_text(number), request);
  }

  /// What became of those who queued.
  std::vector<int> results(int of_first = 0) {
    may_go_on_.count_down();
    EXPECT_EQ(first_.get(), of_first);
    std::vector<int> all;
    all.reserve(queued_.size());
    for (std::future<int>& each : queued_) all.push_back(each.get());
    return all;
  }

  [[nodiscard]] bool is_stored(std::uint64_t number) const {
    return fs::exists(pages.path_of(nth_id(number)));
  }

  TempDir work;
  OutsideWriter pages{work / "pages"};
  TestOs os;
  Directory root = Directory::open_root(os, work.path());
  Workspace workspace{root};
  DirectoryWriter writer{workspace, "pages", {}};
  GroupCommit group{writer, std::chrono::minutes(1)};
  const Caller self;
  const CallerWithPatience request{self, Duration::zero()};
  std::function<int(OsCall, int fd)> in_second_commit;
  std::atomic<int> returned = 0;

 private:
  [[nodiscard]] bool first_is_done() const { return std::this_thread::get_id() != first_thread_; }

  std::atomic<int> locks_ = 0;
  std::atomic<std::thread::id> first_thread_;
  std::latch has_begun_{1};
  std::latch may_go_on_{1};
  std::future<int> first_;
  std::vector<std::future<int>> queued_;
};

std::string name_of_open_file(int fd) { return fs::read_symlink("/proc/self/fd/" + std::to_string(fd)); }

TEST_F(GroupCommits, SavesThatQueueShareOneCommitAndReturnOnlyAfterItsLastSync) {
  std::atomic<int> history_syncs = 0;
  in_second_commit = [&](OsCall what, int fd) {
    if (what != OsCall::kSync) return 0;
    EXPECT_EQ(returned, 0);
    if (name_of_open_file(fd).find("/history/") != std::string::npos) ++history_syncs;
    return 0;
  };
  begin_first();
  queue_pages(7);
  EXPECT_THAT(results(), Each(0));
  EXPECT_EQ(history_syncs, 1);
  for (std::uint64_t number = 10; number < 17; ++number)
    EXPECT_EQ(read_file(pages.path_of(nth_id(number))), page_text(number));
  EXPECT_THAT(store_problems(work.path()), testing::IsEmpty());
}

TEST_F(GroupCommits, EachSaveOfAGroupHasItsOwnOutcome) {
  const auto with_slug_of_11 = [](std::uint64_t number) {
    std::string text = page_text(11);
    return text.replace(text.find(nth_id(11).text()), RecordId::kTextSize, nth_id(number).text());
  };
  begin_first();
  queue(10, "{broken", request);
  queue(11, page_text(11), request);
  queue(12, with_slug_of_11(12), request);
  queue(13, page_text(13), request);
  EXPECT_THAT(results(), ElementsAre(EBADMSG, 0, EBADMSG, 0));
  EXPECT_TRUE(is_stored(11) && is_stored(13));
  EXPECT_FALSE(is_stored(10) || is_stored(12));
  EXPECT_THAT(store_problems(work.path()), testing::IsEmpty());
}

TEST_F(GroupCommits, AFailedSyncFailsEverySaveOfTheGroup) {
  std::atomic<bool> has_renamed = false;
  std::atomic<int> failures = 0;
  in_second_commit = [&](OsCall what, int fd) {
    if (what == OsCall::kRename && is_stored(10)) has_renamed = true;
    // Only once, since the kernel reports a lost write only once.
    return what == OsCall::kSync && has_renamed && fs::is_directory(name_of_open_file(fd)) && failures++ == 0
               ? EIO
               : 0;
  };
  begin_first();
  queue_pages(3);
  EXPECT_THAT(results(), Each(EIO));
}

TEST_F(GroupCommits, ADamagedIndexFileFailsOnlyTheSaveThatNeedsIt) {
  const auto of_kind = [](std::uint64_t number, std::string_view kind) {
    return record_text(nth_id(number), R"({"kind":")" + std::string(kind) + "\"}");
  };
  ASSERT_TRUE(fs::create_directories(work / "pages/.storh/indexes/entries/eq/6b696e64/s-78.jsonc"));
  begin_first();
  queue(10, of_kind(10, "y"), request);
  queue(11, of_kind(11, "x"), request);
  queue(12, of_kind(12, "z"), request);
  // On their own they may meet each other at the lock, and are then sent to wait.
  const auto unharmed = testing::AnyOf(0, kBusy);
  EXPECT_THAT(results(), ElementsAre(unharmed, testing::Ne(0), unharmed));
  EXPECT_FALSE(is_stored(11));
}

// A power cut could keep the second change and lose the first.
TEST_F(GroupCommits, AUniqueValueThatOneSaveGivesUpIsNotFreeForAnotherOfItsGroup) {
  std::string taker = page_text(1);
  taker.replace(taker.find(nth_id(1).text()), RecordId::kTextSize, nth_id(10).text());
  begin_first();
  queue(1, record_text(nth_id(1)), request);
  queue(10, taker, request);
  EXPECT_THAT(results(), ElementsAre(0, EBADMSG));
  EXPECT_EQ(save(request, 10, taker), 0);
}

// A group could be stored in part, when it crosses the end of a segment.
TEST_F(GroupCommits, SavesToALogJoinNoGroup) {
  DirectoryWriter log(workspace, "events", {});
  GroupCommit log_group(log, std::chrono::minutes(1));
  os.before_call = nullptr;
  fs::create_directory(work / "events");
  log.describe(self, Description::parse(R"({"engine":"log"})"), {});
  const auto append = [&](std::uint64_t number) {
    return log_group.commit(request, {nth_id(number), Put{record_text(nth_id(number))}});
  };
  std::future<void> second;
  os.before_call = [&](OsCall what, int /*fd*/) {
    if (what != OsCall::kWrite || second.valid()) return 0;
    second = std::async(std::launch::async, [&] { EXPECT_THROW(append(2), LockBusy); });
    EXPECT_EQ(second.wait_for(std::chrono::seconds(20)), std::future_status::ready);
    return 0;
  };
  require_success(append(1));
  second.get();
  os.before_call = nullptr;
}

TEST_F(GroupCommits, NoGroupSyncsTheWholeFilesystem) {
  begin_first();
  queue_pages(40);
  os.take_count(OsCall::kSyncFilesystem);
  EXPECT_THAT(results(), Each(0));
  EXPECT_EQ(os.take_count(OsCall::kSyncFilesystem), 0);
}

TEST_F(GroupCommits, BehindABusyLockEachIsSentToWaitAndABrokenOneIsRefused) {
  const File application = root.open_file("pages/.storh/write.lock", O_RDONLY);
  ASSERT_EQ(::flock(application.fd(), LOCK_EX), 0);
  begin_first();
  queue_pages(2);
  queue(12, "{broken", request);
  EXPECT_THAT(results(kBusy), ElementsAre(kBusy, kBusy, EBADMSG));
}

TEST_F(GroupCommits, ABrokenLeaderIsRefusedAlthoughItsFollowersMeetABusyLock) {
  // As when the leader's patience has run out.
  in_second_commit = [&](OsCall what, int /*fd*/) {
    if (what == OsCall::kLock) throw LockBusy(root, "lock");
    return 0;
  };
  begin_first();
  queue(10, "{broken", request);
  queue(11, page_text(11), request);
  EXPECT_THAT(results(), ElementsAre(EBADMSG, kBusy));
}

TEST_F(GroupCommits, ALeadersSignalIsNotTheFollowers) {
  struct Interrupted final : ProxyCaller {
    using ProxyCaller::ProxyCaller;
    [[nodiscard]] bool interrupted() const override { return true; }
  };
  const Interrupted leader(&request);
  std::atomic<int> attempts = 0;
  in_second_commit = [&](OsCall what, int /*fd*/) {
    return what == OsCall::kLock && attempts++ == 0 ? EWOULDBLOCK : 0;
  };
  begin_first();
  queue(10, page_text(10), leader);
  queue(11, page_text(11), request);
  EXPECT_THAT(results(), ElementsAre(EINTR, 0));
  EXPECT_TRUE(is_stored(11));
  EXPECT_FALSE(is_stored(10));
}

TEST_F(GroupCommits, WhoeverHoldsTheLockDoesNotQueue) {
  begin_first();
  EXPECT_EQ(save(CallerWithLock(request, writer.lock(self)), 10, page_text(10)), 0);
  EXPECT_THAT(results(), testing::IsEmpty());
}

/// Its syncs end only once `together` of them are under way at one time.
class MeetingOs final : public Os {
 public:
  explicit MeetingOs(std::ptrdiff_t together) : meeting_(together) {}

  long call(OsCall what, int fd, FunctionRef<long()> syscall) override {
    if (what != OsCall::kSync) return Os::call(what, fd, syscall);
    meeting_.arrive_and_wait();
    ++synced;
    return fd == failing ? -EIO : 0;
  }
  [[nodiscard]] std::size_t threads() const override { return 2; }

  int failing = -1;
  std::atomic<int> synced = 0;

 private:
  std::latch meeting_;
};

TEST(Syncs, OverlapAndEachFailureIsReportedWithItsFile) {
  const TempDir work;
  constexpr std::size_t kFiles = 4;
  for (std::size_t failing = 0; failing <= kFiles; ++failing) {
    MeetingOs os(kFiles);
    const Directory root = Directory::open_root(os, work.path());
    std::vector<File> files;
    files.reserve(kFiles);
    for (std::size_t number = 0; number < kFiles; ++number)
      files.push_back(root.open_file(std::to_string(number), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR));
    if (failing < kFiles) os.failing = files[failing].fd();
    Syncer syncer(os);
    std::string reason;
    try {
      Syncer::Batch batch(syncer);
      for (const File& file : files) batch.start(file);
      batch.finish();
    } catch (const Error& error) {
      reason = error.what();
    }
    EXPECT_EQ(os.synced, kFiles);
    EXPECT_EQ(reason,
              failing < kFiles ? "cannot sync " + std::to_string(failing) + ": Input/output error" : "");
  }
}

}  // namespace

}  // namespace storhfs::test
