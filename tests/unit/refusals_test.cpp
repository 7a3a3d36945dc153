#include "fusefs/save/refusals.h"

#include <gmock/gmock.h>

#include "engine/store/workspace.h"
#include "tests/support/files.h"
#include "tests/support/memory_log.h"

namespace storhfs::test {
namespace {

class StoppedClockOs final : public Os {
 public:
  [[nodiscard]] WallTime wall_time() const override { return WallTime(std::chrono::years(50)); }
};

TEST(Refusals, OfTwoMountsInOneMicrosecondAreBothKept) {
  const TempDir work;
  StoppedClockOs os;
  const Directory root = Directory::open_root(os, work.path());
  Workspace workspace(root);
  MemoryLog log;
  Refusals first(workspace.tree(), log.log());
  Refusals second(workspace.tree(), log.log());
  const Refusals::Subject subject{"pages/.collection.json", "pages", Ownership::of(root)};
  const std::string one = first.add(subject, "one", Error(EBADMSG, "broken"));
  const std::string two = second.add(subject, "two", Error(EBADMSG, "broken"));
  ASSERT_NE(one, two);
  EXPECT_EQ(read_file(work / ".storhfs/rejected" / one), "one");
  EXPECT_EQ(read_file(work / ".storhfs/rejected" / two), "two");
  EXPECT_EQ(second.added(), 1);
}

}  // namespace
}  // namespace storhfs::test
