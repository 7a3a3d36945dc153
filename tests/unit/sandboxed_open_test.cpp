// Opening files where a sandbox or an old kernel refuses one of the system calls for it.
#include <gmock/gmock.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <array>
#include <future>

#include "engine/os/directory.h"
#include "engine/os/ownership.h"
#include "tests/support/mount.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

struct RefusedCall {
  std::uint32_t number;
  int answer;
};

class SandboxedOpen : public testing::Test {
 protected:
  SandboxedOpen() {
    write_file(work / "secret/file", "x");
    write_file(work / "root/inner/file", "x");
    fs::create_directory_symlink(work / "secret", work / "root/link");
    fs::create_symlink(work / "secret/file", work / "root/file");
    output_of("chmod -R a+rX root", work.path());
  }

  /// A filter cannot be taken off again, so it gets a thread of its own.
  void without(RefusedCall call, const std::function<void(const Directory&)>& check) {
    const Directory root = Directory::open_root(os, work / "root");
    std::async(std::launch::async, [&] {
      auto rules = std::to_array<sock_filter>({
          {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
          {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call.number},
          {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(call.answer)},
          {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
      });
      const sock_fprog filter{.len = rules.size(), .filter = rules.data()};
      ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
      ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
      check(root);
    }).get();
  }

  static void expect_readable_by_another_user(const Directory& root) {
    const ActingAs nobody(65534, 65534);
    ASSERT_TRUE(nobody.succeeded());
    EXPECT_TRUE(root.find_file("inner/file"));
  }

  TempDir work;
  Os os;
};

TEST_F(SandboxedOpen, WithoutOpenat2FilesOpenAndNoPathLeadsOutside) {
  for (const int answer : {ENOSYS, EPERM}) {
    without({SYS_openat2, answer}, [](const Directory& root) {
      EXPECT_TRUE(root.find_file("inner/file"));
      EXPECT_FALSE(root.find_file("file"));
      EXPECT_FALSE(root.find_file("link/file"));
      EXPECT_EQ(errno_of([&] { std::ignore = root.find_file("../secret/file"); }), EXDEV);
    });
  }
}

TEST_F(SandboxedOpen, WithoutOpenat2AnotherUsersFileOpens) {
  REQUIRE_ROOT();
  without({SYS_openat2, ENOSYS}, expect_readable_by_another_user);
}

// O_NOATIME on another user's file gives EPERM, as a sandbox does for a call that it does not know.
TEST_F(SandboxedOpen, AnotherUsersFileOpensByOpenat2Alone) {
  REQUIRE_ROOT();
  without({SYS_openat, EIO}, expect_readable_by_another_user);
}

}  // namespace
}  // namespace storhfs::test
