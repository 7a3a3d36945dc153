#include <fmt/format.h>
#include <sched.h>

#include <csignal>
#include <thread>

#include "tests/support/mount.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Lifecycle : public MountTest {
 protected:
  void TearDown() override {
    if (is_mounted(mnt)) run("fusermount3 -uz " + word(mnt));
  }

  void expect_refusal(const std::string& command, const std::string& cause, int status = 1) {
    const Finished outcome = run(command, work.path());
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(split_lines(outcome.output),
                testing::ElementsAre(testing::AllOf(HasSubstr(cause), HasSubstr("; "))));
  }
};

TEST_F(Lifecycle, TheCommandReturnsOnceTheMountIsReady) {
  pages.fill(1);
  // The pipe would never end if the daemon kept the terminal.
  EXPECT_EQ(output_of("mkdir mnt; " + program() + " root mnt -o log_file=log | cat; ls mnt", work.path()),
            "pages\n");
  EXPECT_THAT(read_file("/proc/self/mounts"),
              HasSubstr(root.string() + " " + mnt.string() + " fuse.storhfs "));
  output_of("fusermount3 -u mnt", work.path());
  EXPECT_TRUE(eventually([&] { return read_file(work / "log").find("unmounted") != std::string::npos; }));
}

TEST_F(Lifecycle, SignalsEndItCleanlyEvenWhileItIsInUse) {
  pages.fill(1);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    Mount& mounted = mount(number == SIGINT ? "-s" : "");
    const fs::directory_iterator in_use(mnt / "pages");
    mounted.daemon().signal(number);
    EXPECT_EQ(mounted.daemon().wait().status, 0);
    EXPECT_FALSE(is_mounted(mnt));
  }
}

TEST_F(Lifecycle, AnUnmountEndsItCleanlyWhileRequestsAreQueued) {
  pages.fill(1);
  for (std::size_t round = 0; round < rounds(20); ++round) {
    Mount& mounted = mount();
    // The shell's exit queues a release for each descriptor, and then ends the connection.
    output_of("for _ in {1..900}; do exec {fd}< " + word(shown(nth_id(0))) + "; done; fusermount3 -uz " +
              word(mnt));
    ASSERT_EQ(mounted.daemon().wait().status, 0) << mounted.daemon().output();
  }
}

TEST_F(Lifecycle, UnmountReturnsOnceTheDaemonHasEnded) {
  pages.fill(200);
  for (std::size_t round = 0; round < rounds(10); ++round) {
    Mount& mounted = mount();
    const Finished unmounted =
        run(fmt::format("ls -l mnt/pages >/dev/null; {} unmount mnt; set -- /proc/{}/fd/*; echo $#",
                        program(), mounted.daemon().pid()),
            work.path());
    // Another test's mount namespace may have a copy of the mount.
    EXPECT_THAT(unmounted.output, testing::AnyOf("1\n", HasSubstr("goes on")));
  }
}

TEST_F(Lifecycle, DebugLogsEachRequest) {
  Mount& mounted = mount("-d");
  list_names(mnt);
  EXPECT_THAT(mounted.daemon().output(), HasSubstr("READDIRPLUS"));
}

TEST_F(Lifecycle, AKilledDaemonLeavesNobodyHanging) {
  pages.fill(2000);
  const std::jthread writer([&](const std::stop_token& stop) {
    for (std::uint64_t step = 0; !stop.stop_requested(); ++step) pages.put(nth_id(step % 2000));
  });
  for (std::size_t round = 0; round < rounds(8); ++round) {
    Mount& mounted = mount();
    Process reader("while ls -l mnt/pages >/dev/null; do :; done", work.path());
    ASSERT_TRUE(eventually([&] { return mounted.counter("/requests/opendir") > 1; }));
    mounted.daemon().signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return !reader.running() && !mounted.daemon().running(); }));
    EXPECT_TRUE(eventually([&] { return errno_of([&] { list_names(mnt); }) == ENOTCONN; }));
    expect_refusal(program() + " root mnt", "dead mount");
    mounted.crash();
  }
}

TEST_F(Lifecycle, AutoUnmountClearsTheMountAfterACrash) {
  Mount& mounted = mount("-o auto_unmount");
  pages.put(nth_id(0));
  list_names(mnt / "pages");
  mounted.daemon().signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_mounted(mnt); }));
  mounted.crash();
}

TEST_F(Lifecycle, AutoUnmountWaitsForADaemonThatIsSlowToDie) {
  pages.fill(1);
  for (std::size_t round = 0; round < rounds(60); ++round) {
    // On one core and at the lowest priority, it gives way to each process that its death wakes.
    Mount& mounted = mount_with("setsid taskset -c " + std::to_string(::sched_getcpu()), "-o auto_unmount");
    list_names(mnt / "pages");
    run(fmt::format("chrt --all-tasks --idle --pid 0 {0}; echo 19 > /proc/{0}/autogroup",
                    mounted.daemon().pid()));
    mounted.daemon().signal(SIGKILL);
    const bool is_cleared = eventually([&] { return !is_mounted(mnt); });
    mounted.crash();
    ASSERT_TRUE(is_cleared);
  }
}

TEST_F(Lifecycle, MistakesGetOneLineWithCauseAndCure) {
  output_of("mkdir mnt full; touch file full/file", work.path());
  expect_refusal(program() + " $'no\\nwhere' mnt", "no\\nwhere: No such file");
  expect_refusal(program() + " file mnt", "not a directory");
  expect_refusal(program() + " root nowhere", "does not exist");
  expect_refusal(program() + " root file", "not a directory");
  expect_refusal(program() + " root full", "not empty");
  expect_refusal(program() + " root root/pages/.storh/writers", "inside the store");
  expect_refusal(program() + " root .", "would hide the store");
  expect_refusal(program() + " root mnt -o log_file=nowhere/log", "log_file");
  expect_refusal(program() + " root mnt -o bogus", "unknown option 'bogus'", 2);
  expect_refusal(program() + " root mnt -o cache_shards=3", "power of two", 2);
  expect_refusal(program() + " root", "missing MOUNTPOINT", 2);
  expect_refusal(program() + " demo full", "not empty");
  mount();
  expect_refusal(program() + " root mnt", "busy");
}

TEST_F(Lifecycle, AMissingFuseDeviceIsNamed) {
  if (run("unshare -m true").status != 0) GTEST_SKIP() << "cannot make a mount namespace";
  fs::create_directory(mnt);
  expect_refusal("unshare -m bash -c " + word("mount -t tmpfs none /dev && " + program() + " root mnt"),
                 "/dev/fuse: No such file");
}

TEST_F(Lifecycle, AutoPollsOnAFuseFilesystem) {
  EXPECT_EQ(mount().watch_mode(), "inotify");
  EXPECT_EQ(Mount(mnt, work / "stacked").watch_mode(), "poll");
}

TEST_F(Lifecycle, TheDemoStoreMounts) {
  output_of(program() + " demo demo --records 25", work.path());
  const Mount mounted(work / "demo", mnt);
  EXPECT_EQ(list_names(mnt / "pages").size(), 1 + 25);
  EXPECT_THAT(output_of(program() + " --version"), testing::StartsWith("storhfs "));
  EXPECT_THAT(output_of(program() + " --help"), testing::StartsWith("usage: storhfs ROOT MOUNTPOINT"));
}

}  // namespace
}  // namespace storhfs::test
