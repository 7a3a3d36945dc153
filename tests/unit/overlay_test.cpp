#include <gmock/gmock.h>

#include "fusefs/pending/limits.h"
#include "fusefs/pending/overlay.h"
#include "fusefs/pending/removal_clock.h"
#include "tests/support/failures.h"
#include "tests/support/outside_writer.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

class Overlaying : public testing::Test {
 protected:
  using Shown = OverlaidRecords::Shown;

  static Version version(std::uint64_t number) { return {{.inode = number}}; }
  static PendingChange removal(std::uint64_t number) { return {.id = nth_id(number), .base = version(1)}; }
  static PendingChange save(std::uint64_t number, const std::string& bytes,
                            std::vector<UniqueClaim> claims = {}) {
    return {.id = nth_id(number),
            .base = version(1),
            .content = std::make_shared<Content>(FileStat(), bytes),
            .claims = std::move(claims)};
  }
  PendingChange pending(std::uint64_t number) {
    return overlay.find(nth_id(number)).value_or(PendingChange());
  }
  bool put(const PendingChange& change) {
    return overlay.put(change, overlay.find(change.id).value_or(PendingChange()).serial);
  }
  std::vector<PendingChange> start_all() {
    const auto any = [](const PendingChange&) { return true; };
    std::vector<PendingChange> started;
    for (const RecordId& id : overlay.ids(any)) {
      if (auto change = overlay.start(id, any)) started.push_back(std::move(*change));
    }
    return started;
  }

  Overlay overlay;
  OverlaidRecords records{&overlay, nullptr};
};

TEST_F(Overlaying, ShowsTheLatestChangeOfEachRecordAndAnnouncesIt) {
  std::vector<RecordId> announced;
  overlay.observe(
      [&](const std::vector<RecordId>& ids, Overlay::Listing) { announced.push_back(ids.at(0)); });
  ASSERT_TRUE(put(removal(0)) && put(save(0, "new")) && put(removal(1)));
  EXPECT_EQ(records.open(nth_id(0))->read_all(), "new");
  EXPECT_EQ(records.how_shown(nth_id(1)), Shown::kPendingRemoval);
  EXPECT_FALSE(records.exists(nth_id(1)));
  overlay.cancel_removal(nth_id(0));
  overlay.cancel_removal(nth_id(1));
  EXPECT_EQ(records.how_shown(nth_id(0)), Shown::kPendingSave);
  EXPECT_EQ(records.how_shown(nth_id(1)), Shown::kAsStored);
  EXPECT_THAT(announced, testing::ElementsAre(nth_id(0), nth_id(0), nth_id(1), nth_id(1)));
}

TEST_F(Overlaying, StartsRemovalsFirstAndEachChangeOnce) {
  ASSERT_TRUE(put(save(0, "new")) && put(removal(1)));
  const auto started = start_all();
  ASSERT_EQ(started.size(), 2);
  EXPECT_TRUE(started[0].is_removal());
  EXPECT_THAT(start_all(), testing::IsEmpty());
  overlay.cancel_removal(nth_id(1));
  EXPECT_EQ(records.how_shown(nth_id(1)), Shown::kPendingRemoval) << "it may be gone from the store already";
  overlay.finish(started[0], Applied{});
  overlay.give_back(started[1]);
  EXPECT_THAT(start_all(), testing::ElementsAre(testing::Field(&PendingChange::id, nth_id(0))));
}

TEST_F(Overlaying, ANewerChangeFollowsOurOwnWriteButNobodyElses) {
  ASSERT_TRUE(put(save(0, "first")) && put(save(1, "first")));
  const auto started = start_all();
  ASSERT_TRUE(put(save(0, "second")) && put(save(1, "second")));
  overlay.finish(started[0], Applied{version(1), version(2)});
  overlay.finish(started[1], Conflict{version(3)});
  EXPECT_EQ(pending(0).base, version(2));
  EXPECT_EQ(pending(1).base, version(1));
  EXPECT_EQ(records.open(nth_id(0))->read_all(), "second");
}

TEST_F(Overlaying, RefusesAChangeWhoseBaseMayBeOutOfDate) {
  ASSERT_TRUE(put(save(0, "first")));
  const PendingChange first = start_all().at(0);
  overlay.finish(first, Applied{version(1), version(2)});
  EXPECT_FALSE(overlay.put(save(0, "second"), first.serial));
  EXPECT_TRUE(overlay.empty());
}

TEST_F(Overlaying, AUniqueValueHasOneClaimant) {
  const UniqueClaim claim{"slug", "key", "\"home\""};
  ASSERT_TRUE(put(save(0, "a", {claim})) && put(save(0, "b", {claim})));
  EXPECT_THAT([&] { put(save(1, "c", {claim})); },
              fails_with(EBADMSG, "record " + nth_id(0).text() + " already has \"home\""));
  EXPECT_TRUE(put(save(0, "d")) && put(save(1, "c", {claim})));
}

class RemovalTime : public testing::Test {
 protected:
  void idle(int ticks, RemovalClock::Requests requests = RemovalClock::Requests::kServed) {
    for (int tick = 0; tick < ticks; ++tick) {
      os.advance(pending_limits::kTick);
      clock.tick(requests);
    }
  }
  /// Each takes a millisecond, and so does the pause before it.
  void change_names(int count, pid_t threads) {
    for (int number = 0; number < count; ++number) {
      os.advance(std::chrono::milliseconds(1));
      const RemovalClock::NameChange change(clock, 1 + (number % threads));
      os.advance(std::chrono::milliseconds(1));
    }
  }
  std::int64_t milliseconds() { return std::chrono::floor<std::chrono::milliseconds>(clock.now()).count(); }

  TestOs os;
  RemovalClock clock{os};
};

TEST_F(RemovalTime, PassesOnlyWhileTheDaemonRunsAndHasNoBacklog) {
  idle(11);
  EXPECT_EQ(milliseconds(), 500);
  os.advance(std::chrono::seconds(2));
  idle(1);
  idle(20, RemovalClock::Requests::kBackedUp);
  {
    const RemovalClock::NameChange slow(clock, 1);
    idle(20);
  }
  EXPECT_EQ(milliseconds(), 500);
}

TEST_F(RemovalTime, CrawlsWhileRequestsQueueUpButNotForOneBusyWriter) {
  change_names(1000, 100);
  EXPECT_EQ(milliseconds(), 250);
  change_names(1000, 1);
  EXPECT_EQ(milliseconds(), 1249);
}

}  // namespace
}  // namespace storhfs::test
