#include "engine/os/lock_table.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sstream>

#include "tests/support/files.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

TEST(LockTables, NameAWaiterOnceAlthoughTheKernelListsALockTwice) {
  const TempDir work;
  TestOs os;
  write_file(work / "lock", "");
  struct stat file{};
  ASSERT_EQ(::stat((work / "lock").c_str(), &file), 0);
  const std::string entry = fmt::format(
      "1: FLOCK  ADVISORY  WRITE {0} {1} 0 EOF\n"
      "1: -> FLOCK  ADVISORY  WRITE 9 {1} 0 EOF\n"
      "1:  -> FLOCK  ADVISORY  WRITE 8 {1} 0 EOF\n",
      ::getpid(), fmt::format("{:02x}:{:02x}:{}", major(file.st_dev), minor(file.st_dev), file.st_ino));
  std::istringstream listing(entry + entry);

  const auto users = LockTable::parse(listing).users_of(Directory::open_root(os, work.path()), "lock");
  EXPECT_EQ(users.holder, ::getpid());
  EXPECT_THAT(users.waiters, testing::ElementsAre(9, 8));
}

}  // namespace

}  // namespace storhfs::test
