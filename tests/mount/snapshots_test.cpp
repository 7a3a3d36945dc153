#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <csignal>
#include <set>
#include <thread>
#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class Snapshot : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    for (std::uint64_t number = 0; number < 3; ++number) {
      if (number == 1) events.roll();
      events.put(nth_id(number));
      queue_event(root / "deep/jobs", "enqueue", nth_id(number), R"(,"payload":[1])");
    }
    fs::create_directories(root / "plain/empty");
  }

  /// Names, bytes, modes, owners and times.
  static std::string contents(const fs::path& directory) {
    return output_of(R"(find . -type f -printf '%p %s %m %U %T@\n' -exec cat {} \; -o -printf '%p %m %U\n')",
                     directory);
  }

  static std::string backup_script() { return program() + " backup "; }

  OutsideLog events{root / "events"};
  fs::path frozen = mnt / ".snapshots/s";
};

TEST_F(Snapshot, KeepsItsModesThroughAChmodOfALog) {
  mount();
  fs::create_directory(frozen);
  const std::string modes = "find .storhfs/snapshots -type f -printf '%p %m\\n'";
  const std::string before = output_of(modes, root);
  output_of("chmod 600 events/.collection.json deep/jobs/.collection.json", mnt);
  EXPECT_EQ(output_of(modes, root), before);
  EXPECT_EQ(
      output_of("stat -c %a events/{manifest.jsonc,segments/*.ndjson} deep/jobs/queue.log | uniq", root),
      "600\n");
  EXPECT_EQ(read_file(mnt / "events" / nth_id(0).file_name()), record_text(nth_id(0)));
}

TEST_F(Snapshot, NeverShowsWhatWasWrittenInPlaceAfterIt) {
  mount().expect_warning("");
  fs::create_directory(frozen);
  // Until the filesystem's clock has moved on.
  output_of(fmt::format(R"(sed 's/"data":{{/&"altered":1,/' {0} >text
    until cat text >{0}; [[ {0} -nt root/.storhfs/snapshots/s ]]; do :; done)",
                        word(pages.path_of(nth_id(0)))),
            work.path());
  for (const std::string file : {"$R", ".export.jsonl", ".pretty/$R"}) {
    const Finished read = in_pages("cat ../.snapshots/s/pages/" + file);
    EXPECT_THAT(read.output, read.status == 0
                                 ? testing::Matcher<std::string>(testing::Not(HasSubstr("altered")))
                                 : HasSubstr(errno_text(EIO)))
        << file;
  }
  EXPECT_EQ(do_in_pages("cat ../.snapshots/s/pages/$OTHER"), page_text(1));
}

TEST_F(Snapshot, DoesNotTakeAnMtimeAheadForAWriteInPlace) {
  const fs::path file = pages.path_of(nth_id(0));
  mount();
  output_of("touch -d '0.3 seconds' " + word(file));
  fs::create_directory(frozen);
  ASSERT_TRUE(eventually([&] {
    output_of("chmod 644 " + word(file));
    return stat_path(file).ctime > stat_path(file).mtime;
  }));
  EXPECT_EQ(read_file(frozen / "pages" / nth_id(0).file_name()), page_text(0));
}

TEST_F(Snapshot, StaysAsTheMountWasThroughChangesAndARemount) {
  mount();
  contents(mnt);
  events.put(nth_id(5));  // The mount now knows better times than a replay would.
  const std::string before = contents(mnt);
  fs::create_directory(frozen);
  do_in_pages(
      "cp $GOOD $R; chmod 640 $OTHER; touch -d 2001-01-01 $OTHER; rm ../events/$R; mv "
      "../deep/jobs/pending/$R ../deep/jobs/done; sync ..");
  pages.put(nth_id(2), page_text(2));
  events.put(nth_id(1), "[2]");
  events.compact();
  EXPECT_EQ(contents(frozen), before);
  EXPECT_EQ(stat_path(pages.path_of(nth_id(1))).permissions(), 0640);
  mount();
  EXPECT_EQ(contents(frozen), before);
  EXPECT_EQ(read_file(frozen / "pages/.by/kind/k0/.count"), "3\n");
  EXPECT_EQ(list_names(mnt / ".snapshots"), Names{"s"});
  EXPECT_EQ(list_names(mnt), (Names{"deep", "events", "pages", "plain"}));
  do_in_pages("cp ../.snapshots/s/pages/$R .");
  EXPECT_EQ(stored(0), page_text(0));
  fs::remove(frozen);
  EXPECT_EQ(list_names(root / ".storhfs/snapshots"), Names{".lock"});
}

TEST_F(Snapshot, CanOnlyBeRead) {
  mount().expect_warning("can only be read");
  fs::create_directory(frozen);
  const std::string before = contents(mnt);
  for (const char* command :
       {"cp $GOOD $R", "touch new", "touch $R", "chmod 700 .", "rm $R", "mkdir d", "mv $R ../../../pages/x",
        "mv ../../../pages/$R .", "rm .last/1/*", "rmdir ../plain/empty", "truncate -s 0 .collection.json"})
    EXPECT_THAT(in_pages("cd ../.snapshots/s/pages; " + std::string(command)).output,
                HasSubstr("Read-only file system"))
        << command;
  EXPECT_EQ(contents(frozen), before);
  EXPECT_EQ(contents(mnt), before);
}

TEST_F(Snapshot, HasWhatWasSavedAndRemovedBeforeIt) {
  mount("-o commit=batch,unlink_delay=0.3");
  do_in_pages("cp $GOOD $R; rm $OTHER; mkdir ../.snapshots/s");
  EXPECT_EQ(output_of("cat *", frozen / "pages"), good + page_text(2));
}

TEST_F(Snapshot, DoesNotUpsetReadersOfTheMount) {
  const Mount& mounted = mount();
  do_in_pages("ls -l; mkdir ../.snapshots/s");
  const std::uint64_t opens = mounted.counter("/requests/open");
  do_in_pages("cat *");
  EXPECT_EQ(mounted.counter("/requests/open") - opens, 3 + 1);
}

TEST_F(Snapshot, ThatIsDroppedLeavesNothingInMemory) {
  const Mount& mounted = mount();
  output_of("mkdir .snapshots/s; ls -lR .snapshots/s; ls .snapshots/s/pages/.by/kind/k0; rmdir .snapshots/s",
            mnt);
  EXPECT_TRUE(
      eventually([&] { return mounted.counter("/nodes") < 6 && mounted.counter("/view_cache/bytes") == 0; }));
  EXPECT_EQ(mounted.counter("/cache/entries"), 0);
}

TEST_F(Snapshot, ThatIsDroppedDoesNotLookEmpty) {
  mount().expect_warning("is gone");
  fs::create_directory(frozen);
  const Finished listed = run("cd .snapshots/s/pages; rmdir " + word(frozen) + "; ls", mnt);
  EXPECT_THAT(listed.output, HasSubstr("Input/output error"));
  fs::create_directory(frozen);
  EXPECT_EQ(list_names(frozen / "pages"), pages.expected_listing());
}

TEST_F(Snapshot, ShowsAPrefixOfWhatAWriterDid) {
  const OutsideWriter other(root / "other");
  const Names locks = {"other/.storh/write.lock", "events/collection.lock", "pages/notes/.storh/write.lock",
                       "deep/jobs/queue.lock"};
  const OutsideWriter notes(root / "pages/notes");
  other.fill(300);
  for (const std::string& lock : locks) write_file(root / lock, "");
  mount();
  // Step N replaces one record, in each collection in turn. Some steps hold two locks, in either order.
  const std::jthread writer([&](const std::stop_token& stop) {
    for (std::uint64_t step = 1; !stop.stop_requested(); ++step) {
      const UniqueFd outer = step % 3 == 0 ? hold_lock(locks[(step + 1 + (step % 5 % 3)) % 4]) : UniqueFd();
      const UniqueFd lock = hold_lock(locks[step % 4]);
      const RecordId id = nth_id(step / 4 % 5);
      const std::string data = fmt::format(R"({{"step":{}}})", step);
      if (step % 2 == 0) (step % 4 == 0 ? other : notes).put(id, record_text(id, data));
      if (step % 4 == 1) events.put(id, data);
      if (step % 400 == 1) events.roll();
      if (step % 4 == 3) queue_event(root / "deep/jobs", "enqueue", id, ",\"payload\":" + data);
    }
  });
  ASSERT_TRUE(eventually([&] { return read_file(mnt / "events/.where/step/gt/40/.count") != "0\n"; }));
  std::set<std::uint64_t> ends;
  while (ends.size() < 5) {
    fs::create_directory(frozen);
    const Names steps = split_lines(output_of("grep -rhoP '(?<=step\":)[0-9]+' . | sort -n", frozen));
    ASSERT_EQ(steps.size(), 20);
    ASSERT_EQ(std::stoull(steps.back()) - std::stoull(steps.front()), 19)
        << fmt::format("{}", fmt::join(steps, " "));
    ends.insert(std::stoull(steps.back()));
    fs::remove(frozen);
  }
}

TEST_F(Snapshot, WaitsForOneLockWithoutKeepingOthersAndCanBeStopped) {
  mount();
  write_file(root / "events/collection.lock", "");
  const UniqueFd held = hold_lock();
  Process taking("exec mkdir " + word(frozen));
  ASSERT_TRUE(eventually([&] {
    return run("grep -q -- '-> FLOCK.* " + std::to_string(mounted().daemon().pid()) + " ' /proc/locks")
               .status == 0;
  }));
  EXPECT_EQ(save(mnt / "events" / nth_id(9).file_name(), record_text(nth_id(9))), 0);
  taking.signal(SIGTERM);
  taking.wait();
  EXPECT_EQ(list_names(root / ".storhfs/snapshots"), Names{".lock"});
}

TEST_F(Snapshot, ShowsNobodyWhatTheStoreDeniesThem) {
  REQUIRE_ROOT();
  fs::permissions(pages.path_of(nth_id(1)), fs::perms(0600));
  mount("-o allow_other").expect_warning("denies user 1234");
  fs::create_directory(frozen);
  const auto reads = [&](const char* collection, std::uint64_t number) {
    return run(as_user(1234) + "cat " + word(frozen / collection / nth_id(number).file_name())).status == 0;
  };
  do_in_pages("chmod 644 $OTHER");
  EXPECT_TRUE(reads("pages", 0) && reads("events", 2));
  EXPECT_FALSE(reads("pages", 1));
  output_of("chmod 700 pages/data events", root);
  EXPECT_FALSE(reads("pages", 0) || reads("events", 2));
  EXPECT_THAT(run(as_user(1234) + "mkdir .snapshots/mine", mnt).output,
              testing::HasSubstr("Permission denied"));
  EXPECT_THAT(run(as_user(1234) + "rmdir .snapshots/s", mnt).output, testing::HasSubstr("Permission denied"));
}

TEST_F(Snapshot, TheBackupScriptIsIncrementalAndCleansUp) {
  mount();
  output_of(backup_script() + "mnt 'a copy'", work.path());
  output_of("diff -r -x .storhfs-backup.json mnt 'a copy'", work.path());
  events.put(nth_id(7));
  do_in_pages("cp $GOOD $R");
  EXPECT_EQ(output_of(backup_script() + "mnt/ 'a copy' -i --info=progress0 | grep '^>f' | cut -d' ' -f2",
                      work.path()),
            "events/" + nth_id(7).file_name() + "\npages/" + nth_id(0).file_name() + "\n");
  EXPECT_EQ(run(backup_script() + "mnt no/such/place", work.path()).status, 11);
  Process stopped("exec " + backup_script() +
                      "mnt slow:copy -e 'sh -c \"touch started; exec cat 3>&1 >/dev/null\"' --rsync-path=x",
                  work.path());
  ASSERT_TRUE(eventually([&] { return fs::exists(work / "started"); }));
  stopped.signal(SIGTERM);
  EXPECT_NE(stopped.wait().status, 0);
  EXPECT_THAT(list_names(mnt / ".snapshots"), IsEmpty());
}

TEST_F(Snapshot, TheBackupScriptRefusesWhatIsNoLiveMount) {
  write_file(work / "copy/kept", "");
  Mount& mounted = mount();
  const auto refusal = [&](const std::string& path) {
    const Finished outcome = run(backup_script() + path + " copy --delete", work.path());
    EXPECT_EQ(outcome.status, 1);
    return outcome.output;
  };
  EXPECT_THAT(refusal("mnt/pages"), HasSubstr("is not where a storhfs is mounted"));
  mounted.daemon().signal(SIGKILL);
  mounted.daemon().wait();
  EXPECT_THAT(refusal("mnt"), HasSubstr("does not answer"));
  mounted.crash();
  EXPECT_THAT(refusal("mnt"), HasSubstr("is not where a storhfs is mounted"));
  EXPECT_TRUE(fs::exists(work / "copy/kept"));
}

TEST_F(Snapshot, TheBackupScriptNeverWritesOverTheStore) {
  mount();
  fs::create_directory_symlink(root, work / "link");
  for (const char* destination : {"root", ".", "root/inside", "link", "mnt/at-10:30"}) {
    const Finished outcome = run(backup_script() + "mnt " + destination + " --dry-run", work.path());
    EXPECT_EQ(outcome.status, 2) << destination;
    EXPECT_THAT(outcome.output, HasSubstr("must be apart"));
  }
}

TEST_F(Snapshot, TheBackupScriptMissesNoRewriteAndKeepsWhatDamageHides) {
  mount().expect_warning("bad line");
  const auto back_up_at = [&](const std::string& text, const char* time) {
    pages.put(nth_id(0), text);
    output_of(std::string("touch -d ") + time + " " + word(pages.path_of(nth_id(0))));
    return run(backup_script() + "mnt copy --delete", work.path()).status;
  };
  EXPECT_EQ(back_up_at(good, "@1000.1"), 0);
  write_file(events.active(), read_file(events.active()).replace(0, 1, "X"));
  EXPECT_EQ(back_up_at(page_text(0), "@1000.2"), 23);
  EXPECT_EQ(read_file(work / "copy/pages" / nth_id(0).file_name()), page_text(0));
  EXPECT_TRUE(fs::exists(work / "copy/events" / nth_id(1).file_name()));
}

}  // namespace
}  // namespace storhfs::test
