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

TEST_F(Requests, AListingOfNamesMakesNoNodesAndFindThenNeedsNoLookups) {
  for (const char* listing : {"ls pages", "ls -U pages", "echo pages/*", "ls pages/.pretty"}) {
    mount();
    output_of(listing, mnt);
    EXPECT_LT(mounted().counter("/nodes"), 20) << listing;
    EXPECT_LE(mounted().counter("/cache/misses"), 2) << listing;  // A view looks at its two ends.
    EXPECT_LT(cost("/requests/lookup", "find pages -size +0"), 20) << listing;
  }
}

TEST_F(Requests, AReaderWhoWantsMoreThanNamesGetsMostNodesInBulk) {
  for (const char* options : {"", "-o watch=poll", "-o pretty"}) {
    for (const char* reading : {"ls -l pages", "ls pages; ls -l pages", "cat pages/*",
                                "ls -r pages | sed s,^,pages/, | xargs stat"}) {
      mount(options);
      // A version that polling could not yet tell from the next gets no shared node.
      ASSERT_TRUE(eventually([&] {
        return run("find pages/data -type f -newerct '0.1 seconds ago' | grep -q .", root).status != 0;
      }));
      EXPECT_LT(cost("/requests/lookup", reading), kRecords / 4) << options << ": " << reading;
    }
  }
}

TEST_F(Requests, ARepeatedListingOfAViewAsksForFewRecords) {
  mount();
  fs::create_directory(mnt / ".snapshots/s");
  for (const std::string directory : {"pages/.by/a/1", "pages/.pretty", "pages/.field/a", "pages/.first/5000",
                                      "pages/.modified/1d", ".snapshots/s/pages"}) {
    const std::string listing = "ls -l " + directory;
    // The values are listed first, as Tab does.
    EXPECT_LT(cost("/requests", "ls pages/.by/a; " + listing), kRecords / 2) << directory;
    EXPECT_LT(cost("/requests", listing), kRecords / 2) << directory;
    EXPECT_LT(cost("/requests", "grep -r . " + directory), (2 * kRecords) + (kRecords / 2)) << directory;
  }
}

TEST_F(Requests, APrefetchIsOverWhenItsReaderIs) {
  mount();
  output_of("ls pages | sed -n 1,40s,^,pages/,p | xargs stat", mnt);
  EXPECT_GE(mounted().counter("/nodes"), kRecords);
  output_of("fusermount3 -u mnt", work.path());
}

TEST_F(Requests, APrefetchThatNeedsItsReadersLockGivesUp) {
  mount();
  // link(2) asks for the attributes of its source while it has the directory locked.
  output_of(R"(cd pages && perl -e 'link $_, "$_~" or die $! for (glob "*.jsonc")[0..49]')", mnt);
  EXPECT_EQ(output_of("ls pages | grep -c '~$'", mnt), "50\n");
}

TEST_F(Requests, NoPrefetchTakesFromAReaderWhatItHasListedUnderALimit) {
  mount();
  const Names listed = list_names(mnt / "pages/.last/100");
  for (std::uint64_t number = 0; number < 50; ++number) pages.put(nth_id(kRecords + number));
  for (const std::string& name : listed) EXPECT_TRUE(fs::exists(mnt / "pages/.last/100" / name)) << name;
}

TEST_F(Requests, OneThreadServesAScanWithoutAPrefetch) {
  mount("-s");
  EXPECT_EQ(output_of("cat pages/* | wc -l", mnt), std::to_string(kRecords) + '\n');
  EXPECT_EQ(mounted().counter("/requests/opendir"), 1);
}

TEST_F(Requests, AViewsNameThatOneUserHasFoundTellsAnotherNothing) {
  REQUIRE_ROOT();
  fs::permissions(pages.path_of(nth_id(5)), fs::perms::owner_read | fs::perms::owner_write);
  mount("-o allow_other").expect_warning("denies user 1000");
  output_of("ls -l pages/.by/a/1", mnt);
  EXPECT_EQ(run(as_user(1000) + " test -e pages/.by/a/1/" + nth_id(4).file_name(), mnt).status, 0);
  EXPECT_EQ(run(as_user(1000) + " test -e pages/.by/a/1/" + nth_id(5).file_name(), mnt).status, 1);
  fs::permissions(pages.path() / "data", fs::perms::owner_all);
  output_of("ls -l pages/.pretty", mnt);
  EXPECT_EQ(run(as_user(1000) + " test -e pages/.pretty/" + nth_id(4).file_name(), mnt).status, 1);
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
