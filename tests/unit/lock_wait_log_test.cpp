#include "fusefs/vfs/lock_wait_log.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/memory_log.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LongWaits : public testing::Test {
 protected:
  [[nodiscard]] LockWait wait_for(const std::string& path) { return waits.begin(Caller(), path); }
  void pass_seconds(int seconds) {
    for (; seconds > 0; --seconds) {
      os.advance(std::chrono::seconds(1));
      scheduler.run_due();
    }
  }
  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> lines = split_lines(log.text());
    std::erase_if(lines,
                  [](const std::string& line) { return line.find("has waited") == std::string::npos; });
    return lines;
  }

  TempDir work;
  TestOs os;
  MemoryLog log;
  Directory root = Directory::open_root(os, work.path());
  Scheduler scheduler{os, log.log()};
  LockWaitLog waits{root, scheduler, log.log()};
};

TEST_F(LongWaits, ALineThatMovesOnGetsNoSecondWarning) {
  std::array line = {wait_for("a"), wait_for("a"), wait_for("a")};
  pass_seconds(60);
  for (LockWait& wait : line) {
    wait.reset();
    pass_seconds(2);
  }
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("has waited 5 s for the lock a,")));
}

TEST_F(LongWaits, ALineThatStopsAgainGetsAnother) {
  std::array line = {wait_for("a"), wait_for("a")};
  pass_seconds(60);
  line[0].reset();
  pass_seconds(60);
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("has waited 5 s"), HasSubstr("has waited 65 s")));
}

TEST_F(LongWaits, AWarningForOneLockDoesNotPutOffThatForAnother) {
  LockWait first = wait_for("a");
  pass_seconds(2);
  const LockWait second = wait_for("b");
  pass_seconds(4);
  first.reset();
  pass_seconds(1);
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("5 s for the lock a,"), HasSubstr("5 s for the lock b,")));
}

}  // namespace

}  // namespace storhfs::test
