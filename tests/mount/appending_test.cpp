#include <fmt/format.h>

#include <list>

#include "tests/support/editing.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

class Appending : public EditingTest {
 protected:
  /// A shell in each of `directories` appends 25 comment lines to page 0.
  void expect_every_line(const std::vector<fs::path>& directories) const {
    std::list<Process> shells;
    Names expected = split_lines(page_text(0));
    for (const fs::path& directory : directories) {
      const std::string start = fmt::format("// shell {} line ", shells.size());
      shells.emplace_back(prelude() + "for n in {1..25}; do echo \"" + start + "$n\" >> $R || exit; done",
                          directory);
      for (int line = 1; line <= 25; ++line) expected.push_back(start + std::to_string(line));
    }
    for (Process& shell : shells) EXPECT_EQ(shell.wait().status, 0) << shell.output();
    EXPECT_EQ(sync_errno(mnt), 0);
    const Names lines = split_lines(stored(0));
    ASSERT_EQ(lines.size(), expected.size());
    EXPECT_THAT(lines, testing::UnorderedElementsAreArray(expected));
  }

  const fs::path here = mnt / "pages";
};

TEST_F(Appending, FourShellsLoseNoLine) {
  mount();
  expect_every_line({here, here, here, here});
}

TEST_F(Appending, FourShellsLoseNoLineInABatch) {
  mount("-o commit=batch");
  expect_every_line({here, here, here, here});
}

TEST_F(Appending, FourShellsLoseNoLineThroughViews) {
  mount();
  expect_every_line({here, here, here / ".by/slug/page-0", here / ".first/1"});
}

TEST_F(Appending, FourShellsLoseNoLineOnTwoMounts) {
  mount();
  const Mount second(root, work / "second");
  expect_every_line({here, here, second / "pages", second / "pages"});
}

TEST_F(Appending, GoesAfterWhatWasSavedSinceTheOpen) {
  mount();
  OpenFile file(shown(nth_id(0)), O_WRONLY | O_APPEND);
  ASSERT_EQ(file.write("// first\n"), 0);
  ASSERT_EQ(save(shown(nth_id(0)), good), 0);
  ASSERT_EQ(file.sync(), 0);
  EXPECT_EQ(stored(0), good + "// first\n");
  ASSERT_EQ(file.write("// second\n"), 0);
  ASSERT_EQ(file.close(), 0);
  EXPECT_EQ(stored(0), good + "// first\n// second\n");
}

}  // namespace
}  // namespace storhfs::test
