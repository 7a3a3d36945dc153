#include <gmock/gmock.h>

#include "fusefs/cli/arguments.h"
#include "fusefs/cli/help.h"
#include "fusefs/cli/mount_options.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

TEST(MountOptions, AreParsed) {
  MountOptions options;
  apply_mount_options(
      options, R"(cache_size=2M,cache_shards=4,cache_policy=lru,cache_ttl=0.5,watch=poll,fsname=a\,b,ro)");
  EXPECT_EQ(options.filesystem.cache.bytes, 2U << 20U);
  EXPECT_EQ(options.filesystem.cache.shards, 4);
  EXPECT_EQ(options.filesystem.cache.policy, CachePolicy::kLru);
  EXPECT_EQ(options.filesystem.cache_ttl, std::chrono::milliseconds(500));
  EXPECT_EQ(options.watch.mode, WatchMode::kPoll);
  EXPECT_THAT(options.session.mount_flags, testing::ElementsAre("fsname=a,b", "ro"));
}

TEST(MountOptions, BadOnesAreRefusedByName) {
  for (const std::string item :
       {"bogus", "cache_shards=3", "cache_shards=0", "cache_shards=-2", "cache_shards", "cache_size=1X",
        "cache_size=99999999999999G", "cache_policy=arc", "cache_ttl=-1", "cache_ttl=nan", "watch=often",
        "poll_interval=0", "log_level=loud", "ro=1"}) {
    MountOptions options;
    EXPECT_THAT([&] { apply_mount_options(options, item); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(item.substr(0, item.find('=')))));
  }
}

TEST(MountOptions, AreAllInTheHelpAndTheManual) {
  const std::string manual = read_file(source_dir() / "docs/reference.md");
  for (const MountOption& option : mount_option_table()) {
    EXPECT_THAT(main_help(), testing::HasSubstr(" " + std::string(option.name)));
    EXPECT_THAT(manual, testing::HasSubstr("`" + std::string(option.name)));
  }
  for (const Command& command : command_table()) {
    EXPECT_THAT(manual, testing::HasSubstr("`storhfs " + std::string(command.name)));
  }
}

std::string completed(const std::string& line) {
  return output_of("PATH=$(dirname " + program() +
                       "):$PATH; set +e; . mount-scripts/completions/storhfs.bash; COMP_LINE=" + word(line) +
                       R"(; COMP_POINT=${#COMP_LINE}
      COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _storhfs; echo "${COMPREPLY[*]}")",
                   source_dir());
}

TEST(Completions, CompleteCommandsOptionsAndTheirValues) {
  EXPECT_EQ(completed("storhfs re"), "restore reindex repair\n");
  EXPECT_EQ(completed("storhfs verify --j"), "--json\n");
  EXPECT_EQ(completed("storhfs a b -o ro,zer"), "ro,zero_open\n");
  EXPECT_EQ(completed("storhfs a b -o ro,watch=p"), "poll\n");
  EXPECT_EQ(completed("storhfs a b -o watch=poll,com"), "poll,commit=\n");
  EXPECT_EQ(completed("storhfs a b -o fsname=a:b,com"), "b,commit=\n");
  EXPECT_EQ(completed("storhfs a b -o fsname=u@h,com"), "@h,commit=\n");
  EXPECT_EQ(completed("storhfs put --engine q"), "queue\n");
  EXPECT_THAT(completed("storhfs undo --user roo"), testing::HasSubstr("root"));
  EXPECT_EQ(completed("storhfs a b --fo"), "--foreground\n");
  EXPECT_EQ(completed("storhfs option --fo"), "--foreground\n");
}

TEST(Completions, OfferEveryRowOfTheTables) {
  for (const Command& command : command_table()) {
    const std::string name(command.name);
    std::string flags;
    for (const Arguments::Flag& flag : command.flags) flags += "--" + std::string(flag.name) + ' ';
    EXPECT_EQ(completed("storhfs " + name), name + '\n');
    EXPECT_EQ(completed("storhfs " + name + " --"), flags + "--help\n");
  }
  std::string options;
  for (const MountOption& option : mount_option_table())
    options += "ro," + std::string(option.name) + (option.value.empty() ? " " : "= ");
  options.back() = '\n';
  EXPECT_EQ(completed("storhfs a b -o ro,"), options);
}

TEST(Arguments, AreSplitInTheUsualWay) {
  const Names words = {"a", "-foro", "--options=x", "-o", "y", "-", "--", "-f"};
  const Arguments arguments(words, {{'f', "foreground"}, {'o', "options", true}});
  EXPECT_EQ(arguments.values("foreground").size(), 1);
  EXPECT_EQ(arguments.values("options"), Names({"ro", "x", "y"}));
  EXPECT_EQ(arguments.operands(), Names({"a", "-", "-f"}));
  EXPECT_THROW(Arguments(Names{"-o"}, {{'o', "options", true}}), UsageError);
  EXPECT_THROW(Arguments(Names{"-x"}, {}), UsageError);
}

}  // namespace
}  // namespace storhfs::test
