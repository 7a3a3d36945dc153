#include <fmt/format.h>
#include <csignal>
#include <nlohmann/json.hpp>

#include "engine/util/scope_exit.h"
#include "fusefs/control/attention.h"
#include "tests/support/process_state.h"
#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Monitoring : public WholeStoreTest {
 protected:
  [[nodiscard]] std::map<std::string, double> metrics() const {
    std::map<std::string, double> series;
    for (const std::string& line : split_lines(read_file(mnt / ".storhfs/metrics"))) {
      if (const std::size_t space = line.find(' '); !line.starts_with('#'))
        series.emplace(line.substr(0, space), std::stod(line.substr(space)));
    }
    return series;
  }
  [[nodiscard]] double metric(const std::string& name) const { return metrics().at("storhfs_" + name); }

  [[nodiscard]] Names causes() const {
    const Finished checked = attempt("storhfs status --check mnt");
    EXPECT_EQ(checked.status, checked.output.empty() ? 0 : 1) << checked.output;
    return split_lines(checked.output);
  }
  [[nodiscard]] nlohmann::json locks() const {
    return nlohmann::json::parse(shell("storhfs status --json mnt"))["locks"];
  }

  /// The application, in a process that /proc can name.
  [[nodiscard]] std::unique_ptr<Process> lock_user() const {
    return std::make_unique<Process>(
        R"(exec perl -e 'open(my $lock, "<", "pages/.storh/write.lock"); flock($lock, 2); $| = 1; print "held"; sleep')",
        root);
  }
  [[nodiscard]] std::unique_ptr<Process> lock_holder() const {
    auto holder = lock_user();
    EXPECT_TRUE(eventually([&] { return holder->output() == "held"; }));
    return holder;
  }
};

TEST_F(Monitoring, PromtoolAcceptsTheMetrics) {
  if (run("command -v promtool").status != 0) GTEST_SKIP() << "promtool is not installed";
  EXPECT_EQ(shell("ls -l mnt/pages >/dev/null; promtool check metrics < mnt/.storhfs/metrics"), "");
}

TEST_F(Monitoring, TheManualHasEachMetricAndNoOther) {
  EXPECT_EQ(
      shell("awk '$2 == \"TYPE\" { print $3, $4 }' mnt/.storhfs/metrics"),
      output_of(R"(sed -n 's/^| `\(storhfs_[a-z_]*\)[^`]*` | \([a-z]*\) .*/\1 \2/p' docs/monitoring.md)",
                source_dir()));
}

TEST_F(Monitoring, NoUseOfTheMountAddsASeries) {
  const auto names = [&] {
    Names found;
    for (const auto& [name, value] : metrics()) found.push_back(name);
    return found;
  };
  const Names before = names();
  mounted().expect_warning("refused");
  std::ignore = attempt(
      R"(mkdir 'mnt/a"b'; echo '{}' | storhfs put 'mnt/a"b'; grep -r x mnt; cp bad mnt/pages/$R; rmdir mnt/pages)");
  EXPECT_EQ(names(), before);
}

TEST_F(Monitoring, SavesAreCountedByOutcome) {
  const auto before = metrics();
  mounted().expect_warning("refused");
  ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  ASSERT_EQ(save(shown(nth_id(0)), bad), EBADMSG);
  read_file(shown(nth_id(0)));
  shell("storhfs update mnt/pages/$R mnt/pages/$OTHER --set extra=1");
  // This process last saw the record without that field.
  ASSERT_EQ(save(shown(nth_id(0)), page_text(0, 2)), 0);

  const auto after = metrics();
  const auto growth = [&](const std::string& name) {
    return after.at("storhfs_" + name) - before.at("storhfs_" + name);
  };
  EXPECT_EQ(growth(R"(saves_total{outcome="stored"})"), 3);
  EXPECT_EQ(growth(R"(saves_total{outcome="unchanged"})"), 1);
  EXPECT_EQ(growth(R"(saves_total{outcome="merged"})"), 1);
  EXPECT_EQ(growth(R"(saves_total{outcome="refused"})"), 1);
  EXPECT_EQ(growth("kept_refusals"), 1);
  EXPECT_GE(growth(R"(request_errors_total{errno="EBADMSG"})"), 1);
  EXPECT_EQ(after.at("storhfs_history_used_bytes"),
            std::stod(shell("cat root/.storhfs/history/*/* | wc -c")));
}

TEST_F(Monitoring, EachKindOfRequestIsTimedUnderItsOwnName) {
  shell(
      "cd mnt/pages; ls -l; cat $R; sed -i s/k0/k1/ $R; mkdir d.tmp; rmdir d.tmp; ln -s x l; readlink l; mv "
      "-n l m; rm m; sync .; df .; flock $R true; mkfifo f; ln f g; rm f g; storhfs history .");
  std::map<std::string, double> behind;
  // The kernel sends some requests after their system call has returned.
  EXPECT_TRUE(eventually([&] {
    const auto now = metrics();
    behind.clear();
    for (const auto& [name, count] : now) {
      if (!name.starts_with("storhfs_requests_total") || name.find("other") != std::string::npos ||
          name.find("interrupt") != std::string::npos)
        continue;
      const double unanswered =
          count - now.at("storhfs_request_duration_seconds_count" + name.substr(name.find('{')));
      if (unanswered != 0) behind[name] = unanswered;
    }
    return behind ==
           std::map<std::string, double>{{R"(storhfs_requests_total{kind="lookup"})", 1}};  // Our own.
  })) << testing::PrintToString(behind);
}

TEST_F(Monitoring, ALongWaitIsLoggedOnceAndStatusShowsWhoHoldsAndWhoWaits) {
  auto holder = lock_holder();
  Process first(prelude() + "exec cp good mnt/pages/$R", work.path());
  ASSERT_TRUE(eventually([&] { return metric("lock_waiters") == 1; }));
  Process second(prelude() + "exec sed -i s/k0/k1/ mnt/pages/$OTHER", work.path());
  Process command("exec " + program() + " reindex root pages", work.path());
  ASSERT_TRUE(eventually([&] { return locks().at(0)["waiters"].size() == 3; }));

  const std::string named_holder = fmt::format("perl (pid {}, user ", holder->pid());
  ASSERT_TRUE(
      eventually([&] { return mounted().daemon().output().find("has waited") != std::string::npos; }));
  EXPECT_THAT(mounted().daemon().output(),
              AllOf(HasSubstr(fmt::format("cp (pid {}, user ", first.pid())),
                    HasSubstr(" s for the lock pages/.storh/write.lock, which " + named_holder)));
  EXPECT_TRUE(
      eventually([&] { return command.output().find("which " + named_holder) != std::string::npos; }));
  EXPECT_GE(metric("longest_lock_wait_seconds"), 5);
  EXPECT_THAT(causes(), ElementsAre(AllOf(HasSubstr("has waited"), HasSubstr(named_holder))));
  EXPECT_THAT(shell("storhfs status mnt"), HasSubstr("  pages/.storh/write.lock, held by " + named_holder));
  nlohmann::json lock;
  // The command leaves the kernel's list for a moment whenever it looks for a signal.
  ASSERT_TRUE(eventually([&] {
    lock = locks().at(0);
    return lock["waiters"].size() == 3;
  }));
  EXPECT_EQ(lock["holder"]["pid"], holder->pid());
  EXPECT_EQ(lock["waiters"][0]["pid"], first.pid());
  EXPECT_GE(lock["waiters"][0]["seconds"], 5);
  EXPECT_EQ(lock["waiters"][1]["command"], "sed");
  EXPECT_EQ(lock["waiters"][2]["pid"], command.pid());

  holder.reset();
  for (Process* waiter : {&first, &second, &command}) EXPECT_EQ(waiter->wait().status, 0) << waiter->output();
  EXPECT_THAT(split_lines(mounted().daemon().output()), testing::Contains(HasSubstr("has waited")).Times(1));
  EXPECT_THAT(mounted().daemon().output(), HasSubstr("the wait for pages/.storh/write.lock ended after"));
  EXPECT_GE(metric("lock_wait_duration_seconds_sum"), 5);
  EXPECT_GE(metric(R"(request_duration_seconds_sum{kind="flush"})"), 5);
  EXPECT_EQ(metric("lock_waiters"), 0);
  EXPECT_THAT(causes(), testing::IsEmpty());
}

TEST_F(Monitoring, SnapshotsAndDelayedRemovalsShowAsWaiters) {
  unmount();
  mount();
  auto holder = lock_holder();
  shell("rm mnt/pages/$R");
  ASSERT_TRUE(eventually([&] { return locks().at(0)["waiters"].size() == 1; }));
  EXPECT_EQ(locks()[0]["waiters"][0]["pid"], mounted().daemon().pid());
  Process snapshot("exec mkdir mnt/.snapshots/s", work.path());
  EXPECT_TRUE(eventually([&] { return locks().at(0)["waiters"].at(1)["pid"] == snapshot.pid(); }));
  holder.reset();
  EXPECT_EQ(snapshot.wait().status, 0);
}

TEST_F(Monitoring, TheLockOfAClosedCollectionIsNotShownToOthers) {
  REQUIRE_ROOT();
  unmount();
  mount("-o allow_other");
  const auto holder = lock_holder();
  const std::string look = as_user(4321) + "cat mnt/.storhfs/status";
  EXPECT_THAT(shell(look), HasSubstr("perl"));
  shell("chmod 711 root/pages");
  EXPECT_THAT(shell(look), Not(HasSubstr("perl")));
}

TEST_F(Monitoring, CheckNamesEachCauseUntilItIsDealtWith) {
  EXPECT_THAT(causes(), testing::IsEmpty());
  for (const std::string warning : {"refused", "events"}) mounted().expect_warning(warning);
  const std::vector<std::array<std::string, 3>> troubles = {
      {"! cp bad mnt/pages/$R", "1 change did not reach the store", "rm mnt/.storhfs/rejected/*"},
      {"cp root/pages/.storh/indexes/manifest.jsonc manifest; echo '{' > "
       "root/pages/.storh/indexes/manifest.jsonc",
       "pages takes no saves", "cat manifest > root/pages/.storh/indexes/manifest.jsonc"},
      {"cp -a root/pages outside; ln -s ../outside root/linked", "linked", "rm root/linked"},
      {"cp root/crm/people/.storh/storhfs-schema.jsonc schema; echo '{' > "
       "root/crm/people/.storh/storhfs-schema.jsonc",
       "crm/people takes no saves", "cat schema > root/crm/people/.storh/storhfs-schema.jsonc"},
      {"sed -i '1s/^./x/' root/events/segments/*", "events takes no saves", "storhfs repair root events"}};

  for (const auto& [trouble, cause, cure] : troubles) {
    shell(trouble);
    EXPECT_THAT(causes(), testing::Contains(HasSubstr(cause))) << trouble;
    shell(cure);
    EXPECT_THAT(causes(), testing::IsEmpty()) << cure;
  }
  mounted().daemon().signal(SIGKILL);
  mounted().daemon().wait();
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("has died")));
  mounted().crash();
}

TEST_F(Monitoring, ARefusalIsACauseUntilItsRecordIsSavedThroughTheMount) {
  mounted().expect_warning("refused");
  shell("! cp bad mnt/pages/$R; sed -i s/k0/k1/ mnt/pages/$OTHER");
  const auto counts_one = ElementsAre(HasSubstr("1 change did not reach the store"));
  EXPECT_THAT(causes(), counts_one);
  pages.put(nth_id(0), "// By the application.\n" + page_text(0));
  EXPECT_THAT(causes(), counts_one);
  shell("cp good mnt/pages/$R");
  EXPECT_THAT(causes(), testing::IsEmpty());
  EXPECT_EQ(list_names(mnt / ".storhfs/rejected").size(), 1);
  shell("! cp bad mnt/pages/$R");
  EXPECT_THAT(causes(), counts_one);
}

TEST_F(Monitoring, ARemovalThatFailedLateIsACause) {
  unmount();
  mount("-o unlink_delay=600").expect_warning("manifest is damaged");
  const fs::path manifest = root / "pages/.storh/indexes/manifest.jsonc";
  const std::string sound = read_file(manifest);
  fs::remove(shown(nth_id(0)));
  write_file(manifest, "{");
  EXPECT_EQ(attempt("sync mnt/pages").status, 1);
  write_file(manifest, sound);
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("1 change did not reach the store")));
  EXPECT_EQ(shell("cat mnt/.storhfs/rejected/*; rm mnt/.storhfs/rejected/*"), "");
  EXPECT_THAT(causes(), testing::IsEmpty());
}

TEST_F(Monitoring, ADaemonThatDoesNotAnswerIsACause) {
  mounted().daemon().signal(SIGSTOP);
  const ScopeExit resume([&] { mounted().daemon().signal(SIGCONT); });
  const Finished checked = attempt("set -o pipefail; timeout 20 storhfs status --check mnt | cat");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.output, HasSubstr("has not answered for 5 s"));
}

TEST_F(Monitoring, ADaemonOfAnotherVersionIsACause) {
  REQUIRE_ROOT();
  const Finished checked = attempt(
      "mkdir other; echo '0.0.1 1 1' >other/daemon; mount --bind other mnt/.storhfs || exit 77\n"
      "trap 'umount mnt/.storhfs' EXIT; storhfs status --check mnt");
  if (checked.status == 77) GTEST_SKIP() << "cannot make a bind mount";
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.output, AllOf(HasSubstr("storhfs 0.0.1 serves"), HasSubstr("mount it again")));
}

TEST_F(Monitoring, AScratchFileNamedLikeARecordIsACauseOnceItHasLainTenMinutes) {
  shell("cp good old.json; touch -d yesterday old.json;  cp -p old.json mnt/pages/");
  EXPECT_THAT(causes(), testing::IsEmpty());
  shell("rm mnt/pages/old.*");

  const FileStat file{.mode = S_IFREG};
  const WallTime later = file.ctime + std::chrono::minutes(10);
  EXPECT_THAT(forgotten_file("pages/a.json", file, later),
              testing::Optional(HasSubstr("pages/a.json is a scratch file")));
  EXPECT_FALSE(forgotten_file("pages/a.json", file, later - std::chrono::seconds(1)));
  EXPECT_FALSE(forgotten_file("pages/a.txt", file, later));
  EXPECT_FALSE(forgotten_file(".storhfs-backup.json", file, later));
  EXPECT_FALSE(forgotten_file("pages/.#a.jsonc", {.mode = S_IFLNK}, later));
}

TEST_F(Monitoring, AHolderWhoHasInheritedTheLockIsNamed) {
  const Process holder("exec 9<root/pages/.storh/write.lock; flock 9; echo held; exec sleep infinity",
                       work.path());
  ASSERT_TRUE(eventually([&] { return holder.output() == "held\n"; }));
  EXPECT_EQ(locks().at(0)["holder"]["pid"], holder.pid());
}

TEST_F(Monitoring, AReadOnlyMountLeavesWhatConcernsSavesToTheOthers) {
  mounted().expect_warning("refused");
  ASSERT_EQ(save(shown(nth_id(0)), bad), EBADMSG);
  const Mount reading(root, work / "reading", "-o ro");
  EXPECT_EQ(shell("storhfs status --check reading"), "");
}

TEST_F(Monitoring, CheckWarnsBeforeTheDiskIsFull) {
  REQUIRE_ROOT();
  unmount();
  const ScopeExit clear([&] { clean_up("umount small", work.path()); });
  if (attempt("mkdir small; mount -t tmpfs -o size=70M none small").status != 0)
    GTEST_SKIP() << "cannot mount a tmpfs";
  const Mount on_small(work / "small", mnt);
  EXPECT_THAT(causes(), testing::IsEmpty());
  shell("fallocate -l 10M small/.filler");
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("has 61440 KiB free")));
  shell("rm small/.filler; mount -o remount,nr_inodes=100 small");
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("99 inodes free")));
  shell("mount -o remount,ro small");
  EXPECT_THAT(causes(), ElementsAre(HasSubstr("is read-only")));
}

}  // namespace

}  // namespace storhfs::test
