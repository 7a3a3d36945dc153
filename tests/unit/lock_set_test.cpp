#include "engine/snapshot/lock_set.h"
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include "tests/support/open_file.h"
#include "tests/support/outside_writer.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

TEST(LockSets, HoldEveryLockAlsoWithoutItsDescriptor) {
  const TempDir work;
  UnsyncedOs os;
  const Directory root = Directory::open_root(os, work.path());
  DurableTree tree(root);
  const Caller self;
  const auto try_last_lock = [&] {
    return OpenFile(work / "99/.storh/write.lock", O_RDONLY).flock(LOCK_EX | LOCK_NB);
  };
  {
    LockSet locks(self, tree, {});
    for (int number = 0; number < 100; ++number) {
      const OutsideWriter made(work / std::to_string(number));
      ASSERT_EQ(locks.take({Engine::kDocuments, std::to_string(number)}), LockSet::Result::kHeld);
    }
    EXPECT_EQ(locks.take({Engine::kDocuments, "missing"}), LockSet::Result::kVanished);
    EXPECT_EQ(try_last_lock(), EWOULDBLOCK);
  }
  EXPECT_EQ(try_last_lock(), 0);
}

}  // namespace

}  // namespace storhfs::test
