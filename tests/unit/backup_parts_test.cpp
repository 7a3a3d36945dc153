#include <gmock/gmock.h>

#include <algorithm>

#include "engine/backup/manifest.h"
#include "fusefs/cli/backup/rsync_options.h"
#include "tests/support/dice.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;

TEST(OrderOfRecords, OutlastsTheManifestAndAMissingRecord) {
  Dice dice(3);
  for (int round = 0; round < 200; ++round) {
    std::vector<RecordId> ordered;
    for (std::uint64_t number = dice.below(30); number > 0; --number)
      ordered.insert(ordered.begin(), nth_id(number));
    for (std::uint64_t left = ordered.empty() ? 0 : dice.below(6); left > 0; --left) {
      const RecordId rewritten = dice.pick(ordered);
      std::erase(ordered, rewritten);
      ordered.push_back(rewritten);
    }
    Manifest manifest;
    manifest.directories["log"] = {Engine::kLog, ordered.size(), RecordOrder::of(ordered)};
    const RecordOrder order = Manifest::parse(manifest.text(), "").directories.at("log").order;
    EXPECT_LE(order.runs.size(), 11);

    std::erase(ordered, nth_id(dice.below(60)));
    std::vector<RecordId> sorted = ordered;
    std::ranges::sort(sorted);
    std::vector<RecordId> arranged;
    for (const std::size_t number : order.arrange(sorted)) arranged.push_back(sorted[number]);
    EXPECT_EQ(arranged, ordered);
  }
}

TEST(BackupManifest, KeepsAnyBytesOfAPath) {
  const std::string path = "caf\xc3\xa9/100%41\xff\n";
  const Manifest manifest{.directories = {{path, {}}}, .leftovers = {path + "/x"}};
  const Manifest read = Manifest::parse(manifest.text(), "");
  EXPECT_TRUE(read.directories.contains(path));
  EXPECT_THAT(read.part(path).leftovers, ElementsAre("x"));
}

TEST(OptionsOfRsync, AValueIsNoOption) {
  const Names words = {"-vze", "ssh -n", "--filter", "--delete", "-f- x", "--del", "--bwlimit=1", "-uP"};
  const RsyncOptions options = RsyncOptions::parse(words);
  EXPECT_THAT(options.copying, ElementsAre("-v", "-z", "-e", "ssh -n", "--filter", "--delete", "-f- x",
                                           "--bwlimit=1", "--progress"));
  EXPECT_THAT(options.reaching, ElementsAre("-e", "ssh -n"));
  EXPECT_THAT(options.deleting, ElementsAre("--del"));
  EXPECT_THAT(options.dropped, ElementsAre("-u", "--partial"));
  EXPECT_TRUE(options.selects);
  EXPECT_FALSE(options.is_dry_run);
  EXPECT_EQ(errno_of([] { RsyncOptions::parse(Names{"--quiet", "elsewhere"}); }), EINVAL);
}

}  // namespace
}  // namespace storhfs::test
