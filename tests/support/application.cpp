#include "tests/support/application.h"

#include <fmt/format.h>

#include "tests/support/storh.h"

namespace storhfs::test {

void hand_to_application(const fs::path& root) {
  fs::remove_all(root / ".storhfs");  // For storhfs to make, as in a store that it has never seen.
  if (::geteuid() == 0) output_of(fmt::format("chown -R {0}:{0} .", kApplicationUid), root);
}

std::string open_to_application() { return ::geteuid() == 0 ? "-o allow_other" : ""; }

void ApplicationTest::SetUp() {
  EditingTest::SetUp();
  if (!IsSkipped()) fill_store();
  hand_to_application(root);
}

void ApplicationTest::TearDown() {
  EditingTest::TearDown();
  EXPECT_EQ(output_of("find . -name .storhfs -prune -o ! -uid $(stat -c %u .) -print", root), "")
      << "these are not the application's";
}

void StorhTest::SetUp() {
  ApplicationTest::SetUp();
  REQUIRE_STORH();
}

}  // namespace storhfs::test
