#include <fcntl.h>
#include <gmock/gmock.h>
#include "engine/util/unique_fd.h"
#include "tests/support/mount.h"

namespace storhfs::test {
namespace {

/// What makes the mount fast, pinned by counting what the kernel has to ask.
class Requests : public MountTest {
 protected:
  static constexpr std::uint64_t kRecords = 2000;

  void SetUp() override {
    MountTest::SetUp();
    pages.fill(kRecords);
  }

  /// How far `counter` moves while `script` runs. Reading the counters makes a few requests itself.
  std::uint64_t cost(const std::string& counter, const std::string& script) {
    const std::uint64_t before = mounted().counter(counter);
    output_of(script, mnt);
    return mounted().counter(counter) - before;
  }
};

TEST_F(Requests, AListingIsTheSameForEveryProgramAndFindThenNeedsNoLookups) {
  for (const char* listing : {"ls pages", "ls --color=auto pages", "echo pages/*"}) {
    mount();
    output_of(listing, mnt);
    EXPECT_GE(mounted().counter("/nodes"), kRecords) << listing;
    EXPECT_LT(cost("/requests/lookup", "find pages -size +0"), 20) << listing;
  }
}

TEST_F(Requests, AFirstReadNeedsOnlyTheOpen) {
  mount();
  output_of("ls -l pages", mnt);
  EXPECT_LT(cost("/requests", "cat pages/*"), (2 * kRecords) + 100);
}

TEST_F(Requests, OneWriteCostsOneStatInTheNextListing) {
  mount();
  output_of("ls -l pages", mnt);
  pages.put(nth_id(kRecords));
  EXPECT_LT(cost("/cache/misses", "ls -l pages"), 5);
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
}

TEST_F(Requests, WithZeroOpenARepeatedScanAsksNothing) {
  mount("-o ro,zero_open");
  const std::string expected = output_of("cat pages/data/*/* | sort", root);
  EXPECT_EQ(output_of("grep -rh id --exclude=.collection.json pages | sort", mnt), expected);
  EXPECT_EQ(mounted().counter("/requests/open"), 1);
  // The kernel asks for the attributes again after a read, and may drop pages at any time.
  EXPECT_TRUE(eventually([&] { return cost("/requests", "grep -r id pages") < 100; }));
}

TEST_F(Requests, WithZeroOpenAReaderGetsAWholeVersionOrEstale) {
  mount("-o ro,zero_open");
  const UniqueFd old(::open(shown(nth_id(0)).c_str(), O_RDONLY | O_CLOEXEC));
  pages.put(nth_id(0), versioned_record(nth_id(0), 7));
  char byte = 0;
  EXPECT_EQ(::read(old.get(), &byte, 1), -1);
  EXPECT_EQ(errno, ESTALE);
  EXPECT_TRUE(eventually([&] { return read_file(shown(nth_id(0))) == versioned_record(nth_id(0), 7); }));
}

TEST_F(Requests, ZeroOpenNeedsRoAndGivesWayToAllowOther) {
  const Finished refused = run(program() + " root mnt -o zero_open", work.path());
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.output, testing::HasSubstr("-o ro,zero_open"));
  REQUIRE_ROOT();
  mount("-o ro,zero_open,allow_other").expect_warning("zero_open is off");
  EXPECT_GE(cost("/requests/open", "cat pages/*"), kRecords);
}

}  // namespace

}  // namespace storhfs::test
