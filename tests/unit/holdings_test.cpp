#include <gmock/gmock.h>

#include <unistd.h>
#include <deque>

#include "fusefs/holds/handover.h"
#include "fusefs/holds/limits.h"
#include "tests/support/memory_log.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

FileVersion version_with(std::uint64_t number, const std::string& bytes) {
  return {HoldKeys::of("pages", nth_id(number)).file,
          HeldVersion::of(std::make_shared<Content>(FileStat{.inode = number + 1}, bytes), {})};
}

std::optional<ProcessHold> hold_of(Holdings& holdings, CallerId caller, std::uint64_t number) {
  return holdings.recall(holdings.process(caller), HoldKeys::of("pages", nth_id(number))).process;
}

TEST(Holdings, AreBoundedAndASearchDropsOnlyItsOwn) {
  const TestOs os;
  Holdings holdings(os, Holdings::Opens::kHeld);
  const CallerId editor{::gettid()};
  holdings.opened(editor, version_with(0, "open in an editor"));
  const std::string large(100'000, 'x');
  std::deque<Process> searches;
  for (int search = 0; search < 12; ++search) {
    const CallerId caller{searches.emplace_back("exec sleep 600").pid()};
    for (std::uint64_t number = 0; number < 200; ++number)
      holdings.opened(caller, version_with(number, large));
    EXPECT_LE(holdings.bytes(), hold_limits::kMostBytes);
  }
  EXPECT_GT(holdings.bytes(), hold_limits::kMostBytes / 2);
  EXPECT_THAT(hold_of(holdings, editor, 0).value_or(ProcessHold()).versions, testing::SizeIs(1));
  const CallerId last{searches.back().pid()};
  EXPECT_TRUE(hold_of(holdings, last, 0).value_or(ProcessHold()).dropped);
  EXPECT_THAT(hold_of(holdings, last, 199).value_or(ProcessHold()).versions, testing::SizeIs(1));
  EXPECT_FALSE(hold_of(holdings, last, 200));
}

TEST(Holdings, AProcessThatFollowsOneRecordStaysWithinItsShare) {
  const TestOs os;
  Holdings holdings(os, Holdings::Opens::kHeld);
  const CallerId poller{::gettid()};
  for (std::size_t version = 0; version < 300; ++version)
    holdings.opened(poller, version_with(0, std::string(100'000 + version, 'x')));
  EXPECT_LE(holdings.bytes(), hold_limits::kMostBytesOfOne + (std::uint64_t{1} << 20U));
  EXPECT_TRUE(hold_of(holdings, poller, 0).value_or(ProcessHold()).dropped);
}

TEST(Holdings, ACallerWithoutAPidHoldsNothingButItsUsersSessionDoes) {
  const TestOs os;
  Holdings holdings(os, Holdings::Opens::kHeld);
  holdings.opened({.user = 7}, version_with(0, "{}"));
  const auto known_to = [&](uid_t user) {
    return holdings.recall(holdings.process({.user = user}), HoldKeys::of("pages", nth_id(0)));
  };
  EXPECT_FALSE(known_to(7).process);
  EXPECT_TRUE(known_to(7).session);
  EXPECT_FALSE(known_to(8).session);
}

class Handovers : public testing::Test {
 protected:
  /// Mounts, opens a record and unmounts. Returns whether that record was held already.
  bool use_mount(std::size_t number) {
    Holdings holdings(os, Holdings::Opens::kHeld);
    const Handover handover(os, log.log(), "/store", std::to_string(number), holdings, place.path());
    const bool was_held = hold_of(holdings, {::gettid()}, 0).has_value();
    holdings.opened({::gettid()}, version_with(0, "{}"));
    return was_held;
  }

  TempDir place;
  TestOs os;
  MemoryLog log;
};

TEST_F(Handovers, KeepEachUsersSessionOfCallersWithoutAPid) {
  const auto was_held_by = [&](uid_t user) {
    Holdings holdings(os, Holdings::Opens::kHeld);
    const Handover handover(os, log.log(), "/store", "/mount", holdings, place.path());
    const auto known = holdings.recall(holdings.process({.user = user}), HoldKeys::of("pages", nth_id(0)));
    holdings.opened({.user = user}, version_with(0, "{}"));
    return known.session.has_value();
  };
  EXPECT_FALSE(was_held_by(7));
  EXPECT_FALSE(was_held_by(0));
  use_mount(0);
  EXPECT_TRUE(was_held_by(7));
}

TEST_F(Handovers, OnlyTheNewestAreKept) {
  EXPECT_FALSE(use_mount(0));
  fs::last_write_time(place / list_names(place.path()).at(0),
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  for (std::size_t number = 1; number <= hold_limits::kMostHandovers + 1; ++number)
    EXPECT_FALSE(use_mount(number));
  EXPECT_EQ(list_names(place.path()).size(), hold_limits::kMostHandovers + 1);
  EXPECT_TRUE(use_mount(1));
  EXPECT_FALSE(use_mount(0));
}

TEST_F(Handovers, AreKeptOnlyWhileTheyFit) {
  for (std::size_t number = 0; number < 3; ++number) use_mount(number);
  for (const std::string& name : list_names(place.path()))
    fs::resize_file(place / name, hold_limits::kMostHandoverBytes / 2);
  use_mount(3);
  EXPECT_THAT(list_names(place.path()), testing::SizeIs(3));
}

}  // namespace
}  // namespace storhfs::test
