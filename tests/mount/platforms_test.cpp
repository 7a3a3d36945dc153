// What differs between kernels, libraries and ways to start the daemon. tests/system/guest.sh tries the rest.
#include <fmt/format.h>
#include <sys/syscall.h>

#include <csignal>

#include "engine/util/scope_exit.h"
#include "tests/support/editing.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Platforms : public EditingTest {
 protected:
  /// Root, but bound by every file's mode, as an ordinary user's daemon is.
  static constexpr const char* kWithoutOverride = "setpriv --bounding-set=-dac_override,-dac_read_search";

  [[nodiscard]] std::string kernel_options() const {
    return output_of("findmnt -n -o VFS-OPTIONS " + word(mnt));
  }
};

// autofs lets only its own process group look at a mount point that it is busy with.
TEST_F(Platforms, TheDaemonLeavesItsProcessGroupOnlyAfterTheMount) {
  output_of("mkdir mnt; mkfifo log", work.path());
  // The daemon opens its log before it mounts, and waits there for a reader.
  Process command("exec " + program() + " root mnt -o log_file=log", work.path());
  std::string daemon;
  ASSERT_TRUE(eventually([&] {
    daemon = output_of(fmt::format("pgrep -P {} | tr -d '\\n'", command.pid()));
    return read_file("/proc/" + daemon + "/wchan") == "wait_for_partner";
  }));
  EXPECT_EQ(::getpgid(std::stoi(daemon)), ::getpgid(command.pid()));
  ::kill(std::stoi(daemon), SIGTSTP);  // Ctrl-Z must not stop it while it holds storh's lock.
  const UniqueFd reader(::open((work / "log").c_str(), O_RDWR | O_CLOEXEC));
  EXPECT_TRUE(eventually([&] { return !command.running(); }));
  ::kill(std::stoi(daemon), SIGCONT);
  EXPECT_EQ(command.wait().status, 0);
  EXPECT_EQ(::getsid(std::stoi(daemon)), std::stoi(daemon));
  output_of("fusermount3 -u mnt", work.path());
  EXPECT_TRUE(
      eventually([&] { return run("grep -s '^State:.[^Z]' /proc/" + daemon + "/status").status != 0; }));
}

TEST_F(Platforms, AKillDuringAWaitingSaveEndsEverybodyIfAHelperHasMounted) {
  REQUIRE_ROOT();
  // As mount.fuse3 does for drop_privileges.
  Process daemon(
      "mkdir mnt; exec 7<>/dev/fuse; mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 root mnt; "
      "exec " +
          program() + " -f root /dev/fd/7",
      work.path());
  const ScopeExit clear([&] { clean_up("umount -f mnt; umount -l mnt", work.path()); });
  ASSERT_TRUE(eventually([&] { return fs::exists(shown(nth_id(1))); })) << daemon.output();
  const std::string find_guard = fmt::format("pgrep -P {} fuse-guard", daemon.pid());
  ASSERT_TRUE(eventually([&] { return run(find_guard).status == 0; }));
  // Only the daemon's own end of the connection may hold the requests that it has read.
  EXPECT_EQ(output_of("ls -l /proc/$(" + find_guard + ")/fd | grep -c /dev/fuse"), "1\n");

  const UniqueFd lock = hold_lock();
  write_file(mnt / "pages/new", good);
  Process saver("exec mv mnt/pages/new " + word(shown(nth_id(0))), work.path());
  ASSERT_TRUE(eventually([&] { return flock_waits(daemon) > 0; }));
  pages.put(nth_id(1), page_text(1));  // So that the daemon has an invalidation to send.
  daemon.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !saver.running() && !daemon.running(); }));
}

TEST_F(Platforms, AnOpenScratchFileCanBeTruncatedWhateverItsMode) {
  REQUIRE_ROOT();
  output_of("chown -R root: root", work.path());
  mount_with(kWithoutOverride, "");
  const UniqueFd file(::open((mnt / "pages/read-only").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0444));
  ASSERT_EQ(::write(file.get(), "hello", 5), 5);
  EXPECT_EQ(::ftruncate(file.get(), 2), 0) << errno_text(errno);
  EXPECT_EQ(read_file(mnt / "pages/read-only"), "he");
}

TEST_F(Platforms, TheLaterOfAtimeAndNoatimeHolds) {
  mount("-o noatime,atime");
  EXPECT_THAT(kernel_options(), Not(HasSubstr("noatime")));
  unmount();
  mount("-o atime,noatime");
  EXPECT_THAT(kernel_options(), HasSubstr("noatime"));
}

TEST_F(Platforms, AQuestionForTheBirthTimeIsAnswered) {
  mount();
  EXPECT_EQ(do_in_pages("timeout 20 stat -c '%w %s' $R"), fmt::format("- {}\n", stored(0).size()));
}

TEST_F(Platforms, AMissingProcIsNamedAtOnce) {
  REQUIRE_ROOT();
  // The sanitizers read /proc themselves.
  if (is_sanitized()) GTEST_SKIP() << "a sanitized program does not start without /proc";
  fs::create_directory(mnt);
  for (const std::string words : {" root mnt", " verify root", " put root pages </dev/null"}) {
    const Finished refused =
        run("unshare -m bash -c " + word("mount -t tmpfs none /proc && " + program() + words), work.path());
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.output, HasSubstr("/proc is not mounted")) << words;
  }
}

TEST_F(Platforms, ARemountIsRefusedByName) {
  mount();
  for (const std::string& command : {program(), word(source_dir() / "mount-scripts/mount.storhfs")}) {
    const Finished refused = run(command + " root mnt -o rw,remount", work.path());
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.output, HasSubstr("cannot be remounted; unmount it, and mount it again")) << command;
  }
}

TEST_F(Platforms, ASnapshotInALowerLayerOfAnOverlayIsKeptWholeAndTheReasonIsNamed) {
  REQUIRE_ROOT();
  mount();
  fs::create_directory(mnt / ".snapshots/old");
  unmount();
  const ScopeExit clear([&] { clean_up("umount merged layers", work.path()); });
  if (run("mkdir layers merged && mount -t tmpfs none layers && mkdir layers/{upper,work} && "
          "mount -t overlay none merged -o "
          "lowerdir=root,upperdir=layers/upper,workdir=layers/work,redirect_dir=off",
          work.path())
          .status != 0)
    GTEST_SKIP() << "an overlay cannot be mounted here";
  Mount stacked(work / "merged", mnt);
  stacked.expect_warning("redirect_dir=on");
  const fs::path old = mnt / ".snapshots/old";
  // After EXDEV, mv would copy the snapshot and remove its records one by one.
  EXPECT_EQ(rename_errno(old, mnt / ".snapshots/new"), EPERM);
  EXPECT_EQ(::rmdir(old.c_str()) == 0 ? 0 : errno, EPERM);
  EXPECT_THAT(errors(), HasSubstr("lower layer of an overlay"));
  EXPECT_EQ(read_file(old / "pages" / nth_id(0).file_name()), stored(0));
  output_of("mkdir .snapshots/fresh && rmdir .snapshots/fresh", mnt);
}

TEST_F(Platforms, FifosSocketsAndEmptyFilesCanBeMadeAsScratchFiles) {
  Mount& mounted = mount();
  for (const std::string directory : {".", "work.tmp"}) {
    fs::create_directories(mnt / "pages" / directory);
    ASSERT_EQ(::mknod((mnt / "pages" / directory / "plain").c_str(), S_IFREG | 0600, 0), 0)
        << errno_text(errno);
    EXPECT_EQ(do_in_pages("cd " + directory + R"(
                           mkfifo -m 640 fifo; echo through > fifo & cat fifo; mv fifo pipe
                           perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "socket", Listen => 1) or die'
                           chmod 600 socket; stat -c '%n %a %F' pipe plain socket
                           find . -maxdepth 1 -type p -o -type s | sort)"),
              "through\npipe 640 fifo\nplain 600 regular empty file\nsocket 600 socket\n./pipe\n./socket\n");
  }
  mounted.expect_warning("cannot be named");
  mounted.expect_warning("regular file");
  EXPECT_NE(in_pages("mkfifo $NEW").status, 0);
  for (const std::string special : {"pipe", "socket"})
    expect_refused("mv " + special + " $R", EPERM, "regular file");
  EXPECT_EQ(stored(0), page_text(0));
  EXPECT_FALSE(is_stored(9));
  EXPECT_EQ(do_in_pages("rm -r pipe plain socket work.tmp; ls | wc -l"), "3\n");
}

TEST_F(Platforms, ASpecialFileNamedLikeARecordStaysReachableWhenItsDirectoryBecomesACollection) {
  mount();
  EXPECT_EQ(do_in_pages(R"(mkdir .dot; cd .dot; mkfifo $R; ln -s x $OTHER; echo mine > $R~
                           echo '{"engine":"doc"}' > .collection.json
                           cd ../.dot; cat $R~; test -p $R~~; readlink $OTHER~; cd ..; rm -r .dot)"),
            "mine\nx\n");
}

TEST_F(Platforms, ADeviceIsNeverMadeInTheStore) {
  REQUIRE_ROOT();
  mount().expect_warning("device");
  expect_refused("mknod null c 1 3", EPERM, "device");
  EXPECT_EQ(output_of("find . -type c", root), "");
}

}  // namespace
}  // namespace storhfs::test
