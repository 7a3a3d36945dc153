#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using RangeLock = struct flock;

/// The errno of an fcntl that locks or unlocks bytes, or 0. A length of 0 reaches to the end.
int lock_range(const OpenFile& file, int command, short type, off_t start = 0, off_t length = 0) {
  RangeLock range{};
  range.l_type = type;
  range.l_start = start;
  range.l_len = length;
  return ::fcntl(file.fd(), command, &range) != 0 ? errno : 0;
}

/// The lock that is in the way of writing the whole file.
RangeLock lock_in_the_way(const OpenFile& file, int command) {
  RangeLock range{};
  range.l_type = F_WRLCK;
  EXPECT_EQ(::fcntl(file.fd(), command, &range), 0);
  return range;
}

class FileLocks : public EachEngineTest {
 protected:
  void SetUp() override {
    EachEngineTest::SetUp();
    if (!IsSkipped()) mount(GetParam().arguments);
  }

  static int try_flock(const fs::path& path, int operation) {
    const OpenFile file(path, O_RDONLY);
    const int error = file.flock(operation | LOCK_NB);
    EXPECT_EQ(file.flock(LOCK_UN), 0);
    return error;
  }

  /// Four threads each add 1 to note 0 fifty times. Two of them unlock, and two only close.
  void expect_every_increment(const std::function<int(const OpenFile&, bool)>& set_locked) {
    const auto increment = [&](bool unlocks) {
      OpenFile file(note(0), O_RDWR);
      ASSERT_EQ(set_locked(file, true), 0);
      const std::string text = file.read();
      ASSERT_THAT(text, testing::EndsWith("}}\n"));
      ASSERT_EQ(file.rewrite(note_text(0, std::stoull(text.substr(text.rfind(':') + 1)) + 1)), 0);
      EXPECT_EQ(unlocks ? set_locked(file, false) : 0, 0);
      EXPECT_EQ(file.close(), 0);
    };
    std::vector<std::jthread> workers;
    for (const bool unlocks : {true, true, false, false}) {
      workers.emplace_back([&, unlocks] {
        for (int round = 0; round < 50; ++round) increment(unlocks);
      });
    }
    workers.clear();
    EXPECT_EQ(sync_errno(mnt), 0);
    EXPECT_EQ(stored_note(0), note_text(0, 200));
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, FileLocks, testing::ValuesIn(each_engine({batched_documents()})));

class DocumentLocks : public FileLocks {};
INSTANTIATE_TEST_SUITE_P(Engines, DocumentLocks, testing::Values(each_engine().front()));

TEST_P(DocumentLocks, ACallThatCannotReadTheCurrentVersionFailsAndHoldsNoLock) {
  const OpenFile first(note(0), O_RDWR);
  const OpenFile second(note(0), O_RDWR);
  mounted().expect_warning(errno_text(EMFILE));
  const pid_t daemon = mounted().daemon().pid();
  rlimit usual{};
  ASSERT_EQ(::prlimit(daemon, RLIMIT_NOFILE, nullptr, &usual), 0);
  const rlimit none{0, usual.rlim_max};
  ASSERT_EQ(::prlimit(daemon, RLIMIT_NOFILE, &none, nullptr), 0);
  EXPECT_EQ(first.flock(LOCK_EX | LOCK_NB), EMFILE);
  ASSERT_EQ(::prlimit(daemon, RLIMIT_NOFILE, &usual, nullptr), 0);
  EXPECT_EQ(second.flock(LOCK_EX | LOCK_NB), 0);
}

TEST_P(FileLocks, TheFlockCommandExcludesItself) {
  write_file(mnt / notes() / "scratch", "text");
  ASSERT_EQ(save(note(9), note_text(9)), 0);
  for (const char* name : {"$NEW", "$R", "scratch"}) {
    const auto status = [&](const char* script) {
      return run(prelude() + "F=" + name + '\n' + script, mnt / notes()).status;
    };
    EXPECT_EQ(status("flock $F flock -n -E 7 $F true"), 7) << name;
    EXPECT_EQ(status("flock -s $F flock -s -n $F true"), 0) << name;
    EXPECT_EQ(status("flock $F flock -n $OTHER true"), 0) << name;
  }
}

TEST_P(FileLocks, AFlockHoldsAcrossVersionsAndViews) {
  const OpenFile holder(note(0), O_RDONLY);
  ASSERT_EQ(holder.flock(LOCK_EX), 0);
  put_note(0, 1);
  EXPECT_EQ(try_flock(note(0), LOCK_SH), EWOULDBLOCK) << "after a put";
  ASSERT_EQ(save(note(0), note_text(0, 2)), 0);
  EXPECT_EQ(try_flock(note(0), LOCK_SH), EWOULDBLOCK) << "after a save";
  EXPECT_EQ(try_flock(mnt / notes() / ".first/1" / nth_id(0).file_name(), LOCK_SH), EWOULDBLOCK)
      << "in a view";
  EXPECT_EQ(OpenFile(note(0), O_RDWR).flock(LOCK_EX | LOCK_NB), EWOULDBLOCK) << "for a writer";

  ASSERT_EQ(holder.flock(LOCK_SH), 0);
  EXPECT_EQ(try_flock(note(0), LOCK_SH), 0);
  EXPECT_EQ(try_flock(note(0), LOCK_EX), EWOULDBLOCK);
  ASSERT_EQ(holder.flock(LOCK_UN), 0);
  EXPECT_EQ(try_flock(note(0), LOCK_EX), 0);
}

TEST_P(FileLocks, ByteRangesHoldAcrossVersionsAndViews) {
  OpenFile holder(note(0), O_RDWR);
  ASSERT_EQ(lock_range(holder, F_OFD_SETLK, F_WRLCK, 10, 20), 0);
  put_note(0, 1);
  const OpenFile rival(mnt / notes() / ".first/1" / nth_id(0).file_name(), O_RDWR);
  const RangeLock found = lock_in_the_way(rival, F_GETLK);
  EXPECT_EQ(std::tuple(found.l_type, found.l_start, found.l_len), std::tuple(F_WRLCK, 10, 20));
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_RDLCK, 29, 1), EAGAIN);
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_WRLCK, 0, 10), 0);
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_WRLCK, 30), 0);

  ASSERT_EQ(lock_range(holder, F_OFD_SETLK, F_UNLCK, 15, 5), 0);
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_WRLCK, 15, 5), 0);
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_WRLCK, 14, 1), EAGAIN);
  EXPECT_EQ(lock_range(rival, F_OFD_SETLK, F_WRLCK, 20, 1), EAGAIN);
  ASSERT_EQ(holder.close(), 0);
  EXPECT_TRUE(eventually([&] { return lock_range(rival, F_OFD_SETLK, F_WRLCK) == 0; }));
}

TEST_P(FileLocks, APosixLockBelongsToItsProcessAndEndsAtAClose) {
  write_file(mnt / notes() / "scratch", "text");
  for (const fs::path& path : {note(0), mnt / notes() / "scratch"}) {
    SCOPED_TRACE(path);
    OpenFile holder(path, O_RDWR);
    ASSERT_EQ(lock_range(holder, F_SETLK, F_WRLCK), 0);
    put_note(0, 1);
    const OpenFile other(path, O_RDWR);
    EXPECT_EQ(lock_in_the_way(other, F_GETLK).l_type, F_UNLCK);
    EXPECT_EQ(lock_in_the_way(other, F_OFD_GETLK).l_type, F_WRLCK);
    EXPECT_EQ(lock_range(other, F_OFD_SETLK, F_RDLCK), EAGAIN);
    EXPECT_EQ(other.flock(LOCK_EX | LOCK_NB), 0) << "flock and fcntl do not meet";
    ASSERT_EQ(holder.close(), 0);
    EXPECT_EQ(lock_range(other, F_OFD_SETLK, F_WRLCK), 0);
  }
}

TEST_P(FileLocks, APosixLockOnAScratchFileEndsWhenAReaderClosesOneCopy) {
  const fs::path path = mnt / notes() / "scratch";
  write_file(path, "text");
  OpenFile holder(path, O_RDONLY);
  const UniqueFd copy(::fcntl(holder.fd(), F_DUPFD_CLOEXEC, 0));
  ASSERT_EQ(lock_range(holder, F_SETLK, F_RDLCK), 0);
  ASSERT_EQ(holder.close(), 0);
  EXPECT_EQ(lock_range(OpenFile(path, O_RDWR), F_OFD_SETLK, F_WRLCK), 0);
}

TEST_P(FileLocks, TakingOneShowsTheCurrentVersion) {
  for (const auto& [number, access] : {std::pair(0U, O_RDWR), std::pair(1U, O_RDONLY)}) {
    const OpenFile file(note(number), access);
    ASSERT_EQ(file.read(), note_text(number));
    put_note(number, 1'000'000);
    ASSERT_EQ(file.flock(LOCK_SH), 0);
    EXPECT_EQ(file.stat().size, note_text(number, 1'000'000).size());
    EXPECT_EQ(file.read(), note_text(number, 1'000'000));
    ASSERT_EQ(file.flock(LOCK_UN), 0);
    ASSERT_EQ(save(note(number), note_text(number, 2)), 0);
    ASSERT_EQ(lock_range(file, F_SETLKW, F_RDLCK), 0);
    EXPECT_EQ(file.read(), note_text(number, 2));
  }
}

TEST_P(FileLocks, TakingOneKeepsUnsavedBytesAndOtherReadersVersions) {
  const OpenFile writer(note(0), O_RDWR);
  const OpenFile reader(note(1), O_RDONLY);
  const OpenFile locker(note(1), O_RDONLY);
  ASSERT_EQ(writer.rewrite(note_text(0, 1)), 0);
  put_note(0, 22);
  put_note(1, 22);
  ASSERT_EQ(writer.flock(LOCK_EX), 0);
  ASSERT_EQ(locker.flock(LOCK_EX), 0);
  EXPECT_EQ(writer.read(), note_text(0, 1));
  EXPECT_THAT(locker.read(), testing::AnyOf(note_text(1), note_text(1, 22)));
  EXPECT_EQ(reader.read(), note_text(1));
}

TEST_P(FileLocks, UnlockingSavesTheDraft) {
  const OpenFile file(note(0), O_RDWR);
  ASSERT_EQ(file.flock(LOCK_EX), 0);
  ASSERT_EQ(file.rewrite(note_text(0, 1)), 0);
  ASSERT_EQ(file.flock(LOCK_UN), 0);
  EXPECT_EQ(read_file(note(0)), note_text(0, 1));
  ASSERT_EQ(lock_range(file, F_SETLK, F_WRLCK), 0);
  ASSERT_EQ(file.rewrite(note_text(0, 2)), 0);
  ASSERT_EQ(lock_range(file, F_SETLK, F_UNLCK), 0);
  EXPECT_EQ(read_file(note(0)), note_text(0, 2));
}

TEST_P(FileLocks, NoIncrementUnderFlockIsLost) {
  expect_every_increment(
      [](const OpenFile& file, bool locked) { return file.flock(locked ? LOCK_EX : LOCK_UN); });
}

TEST_P(FileLocks, NoIncrementUnderFcntlIsLost) {
  expect_every_increment([](const OpenFile& file, bool locked) {
    return lock_range(file, F_OFD_SETLKW, locked ? F_WRLCK : F_UNLCK);
  });
}

TEST_P(FileLocks, ABlockedLockerCanBeKilledAndTheNextGetsItsTurn) {
  const std::string locker = "exec flock " + word(note(0)) + " true";
  std::optional<Process> killed;
  std::optional<Process> next;
  const OpenFile holder(note(0), O_RDONLY);
  ASSERT_EQ(holder.flock(LOCK_EX), 0);
  put_note(0, 1);
  for (Process* waiter : {&killed.emplace(locker), &next.emplace(locker)})
    ASSERT_TRUE(eventually([&] { return !waiter->running() || sleeps_in(*waiter, SYS_flock); }));
  killed->signal(SIGKILL);
  ASSERT_TRUE(eventually([&] { return !killed->running(); }));
  EXPECT_EQ(killed->wait().status, 128 + SIGKILL);
  EXPECT_TRUE(next->running());
  ASSERT_EQ(holder.flock(LOCK_UN), 0);
  ASSERT_TRUE(eventually([&] { return !next->running(); }));
  EXPECT_EQ(next->wait().status, 0);
}

}  // namespace
}  // namespace storhfs::test
