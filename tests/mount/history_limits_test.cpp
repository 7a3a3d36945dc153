#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class HistoryOverItsSize : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    mount("-o history_size=1M");
    do_in_pages(R"(rm $R; sync .; mkdir ../busy
      for n in {1..60}; do printf '{"id":"%s","data":{"n":"%020000d"}}' ${R%.jsonc} $n > ../busy/$R; done)");
  }
};

TEST_F(HistoryOverItsSize, TheCollectionWithTheMostLosesItsOwnFirst) {
  EXPECT_THAT(do_in_pages(program() + " history ../busy"), Not(HasSubstr("created")));
  do_in_pages(program() + " undo .");
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(HistoryOverItsSize, StatusNamesWhatHasExpiredEarly) {
  const std::string status = program() + " status " + word(mnt);
  const auto expired = nlohmann::json::parse(output_of(status + " --json"))["expired_early"];
  ASSERT_EQ(expired.size(), 1);
  EXPECT_EQ(expired[0]["collection"], "busy");
  EXPECT_THAT(output_of(status), HasSubstr("expired early, to fit history_size:\n  busy, up to 20"));
}

}  // namespace
}  // namespace storhfs::test
