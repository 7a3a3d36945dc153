#include "tests/support/timeline_rules.h"

#include <gmock/gmock.h>

#include <cerrno>

namespace storhfs::test::concurrent {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

/// Timelines made by hand. The application has put "old" in the first collection before each.
class TimelineRules : public testing::Test {
 protected:
  void SetUp() override { add(Act::kPut, kApplication, 1, 2, "old\n"); }

  /// The reference holds until the next call.
  Event& add(Act act, std::size_t actor, Tick start, Tick end, const std::string& bytes = "") {
    return timeline.events.emplace_back(Event{.act = act,
                                              .actor = actor,
                                              .bytes = bytes,
                                              .start = start,
                                              .opened = end,
                                              .commit = start,
                                              .end = end});
  }
  /// Open from just after `start` until just before `end`.
  Event& draft(Act act, std::size_t actor, Tick start, Tick end, const std::string& bytes) {
    Event& event = add(act, actor, start, end, bytes);
    event.opened = start + 1;
    event.commit = end - 1;
    event.handed_over = true;
    return event;
  }
  /// The kinds of violation, if the collections end up so.
  Names ending(const std::optional<std::string>& first, const std::optional<std::string>& second = {}) {
    timeline.stored = {first, second};
    Names kinds = violations(timeline);
    for (std::string& kind : kinds) kind.resize(kind.find(':'));
    return kinds;
  }

  Timeline timeline;
};

TEST_F(TimelineRules, TheLaterOfTwoSavesWins) {
  draft(Act::kSave, 0, 10, 40, "a\n");
  draft(Act::kSave, 1, 20, 30, "b\n");
  EXPECT_THAT(ending("a\n"), IsEmpty());
  EXPECT_THAT(ending("b\n"), ElementsAre("stale", "lost"));
  EXPECT_THAT(ending({}), ElementsAre("lost"));
  EXPECT_THAT(ending("a\nb\n"), ElementsAre("mixed"));
  EXPECT_THAT(ending("a\n", "b\n"), ElementsAre("misplaced"));
}

TEST_F(TimelineRules, EitherOfTwoOverlappingSavesWins) {
  add(Act::kRenameOnto, 0, 10, 30, "a\n");
  add(Act::kRenameOnto, 1, 20, 40, "b\n");
  EXPECT_THAT(ending("a\n"), IsEmpty());
  EXPECT_THAT(ending("b\n"), IsEmpty());
  EXPECT_THAT(ending("old\n"), Contains("stale"));
}

TEST_F(TimelineRules, EveryAppendIsKeptOnce) {
  draft(Act::kAppend, 0, 10, 30, "//1\n");
  draft(Act::kAppend, 1, 11, 31, "//2\n");
  EXPECT_THAT(ending("old\n//2\n//1\n"), IsEmpty());
  EXPECT_THAT(ending("old\n//2\n"), ElementsAre("lost"));
  EXPECT_THAT(ending("old\n//1\n//2\n//1\n"), ElementsAre("mixed"));
}

TEST_F(TimelineRules, ARemovalSparesALaterWrite) {
  add(Act::kUnlink, 0, 10, 20);
  EXPECT_THAT(ending({}), IsEmpty());
  EXPECT_THAT(ending("old\n"), ElementsAre("stale"));
  add(Act::kPut, kApplication, 30, 40, "a\n").found = "old\n";
  EXPECT_THAT(ending("a\n"), IsEmpty());
  EXPECT_THAT(ending({}), ElementsAre("lost"));
}

TEST_F(TimelineRules, ARefusedSaveIsKeptAndMayCancelARemoval) {
  add(Act::kUnlink, 0, 10, 20);
  draft(Act::kBrokenSave, 0, 30, 40, "bad\n").error = EBADMSG;
  EXPECT_THAT(ending("old\n"), ElementsAre("not kept"));
  timeline.rejected = {"bad\n"};
  EXPECT_THAT(ending("old\n"), IsEmpty());
  EXPECT_THAT(ending({}), IsEmpty());
  timeline.events.back().error = 0;
  EXPECT_THAT(ending({}), Contains("unrefused"));
}

TEST_F(TimelineRules, AMoveAsideDeletesOnlyWhatItCopied) {
  add(Act::kMoveAside, 0, 10, 40);
  add(Act::kPut, kApplication, 20, 30, "a\n").found = "old\n";
  timeline.scratch = {"old\n"};
  EXPECT_THAT(ending("a\n"), IsEmpty());
  EXPECT_THAT(ending({}), ElementsAre("lost"));
  timeline.scratch = {"a\n"};
  EXPECT_THAT(ending({}), IsEmpty());
}

TEST_F(TimelineRules, AMoveAcrossDeletesOnlyWhatItCopied) {
  add(Act::kPut, kApplication, 20, 30, "a\n").found = "old\n";
  add(Act::kMoveAcross, 0, 10, 40);
  EXPECT_THAT(ending({}, "a\n"), IsEmpty());
  EXPECT_THAT(ending({}, "old\n"), ElementsAre("lost"));
  timeline.events.back().error = EBUSY;
  EXPECT_THAT(ending("a\n", "old\n"), IsEmpty());
}

TEST_F(TimelineRules, ABatchedSaveYieldsToALaterPut) {
  timeline.batches = {true, false};
  draft(Act::kSave, 0, 10, 20, "a\n");
  add(Act::kPut, kApplication, 30, 40, "b\n").found = "old\n";
  EXPECT_THAT(ending("a\n"), ElementsAre("stale", "lost"));
  EXPECT_THAT(ending("b\n"), ElementsAre("lost"));
  timeline.rejected = {"a\n"};
  EXPECT_THAT(ending("b\n"), IsEmpty());
}

TEST_F(TimelineRules, ABatchedSaveYieldsToALaterDelete) {
  timeline.batches = {true, false};
  draft(Act::kSave, 0, 10, 20, "a\n");
  add(Act::kDelete, kApplication, 30, 40).found = "old\n";
  EXPECT_THAT(ending("a\n"), ElementsAre("stale"));
  timeline.rejected = {"a\n"};
  EXPECT_THAT(ending({}), IsEmpty());
}

TEST_F(TimelineRules, ABatchedNewRecordMayMissAPutAndItsDelete) {
  timeline = {.batches = {true, false}};
  draft(Act::kSave, 0, 10, 20, "a\n");
  add(Act::kPut, kApplication, 30, 40, "b\n");
  add(Act::kDelete, kApplication, 50, 60).found = "b\n";
  EXPECT_THAT(ending("a\n"), IsEmpty());
}

TEST_F(TimelineRules, ARemovalOfABatchedSaveMaySpareWhatOvertookIt) {
  timeline.batches = {true, false};
  draft(Act::kSave, 0, 10, 20, "a\n");
  add(Act::kPut, kApplication, 30, 40, "b\n").found = "old\n";
  add(Act::kUnlink, 0, 50, 60);
  EXPECT_THAT(ending("b\n"), IsEmpty());
  EXPECT_THAT(ending({}), IsEmpty());
  EXPECT_THAT(ending("a\n"), ElementsAre("stale"));
}

TEST_F(TimelineRules, ASaveIsNotRejectedForNothing) {
  timeline.batches = {true, false};
  draft(Act::kSave, 0, 10, 20, "a\n");
  timeline.rejected = {"a\n"};
  EXPECT_THAT(ending("old\n"), Contains("no cause"));
  timeline.events.back().error = ESTALE;
  EXPECT_THAT(ending("old\n"), ElementsAre("no cause"));
}

TEST_F(TimelineRules, ADraftEndsWithItsNameOnItsOwnMountOnly) {
  draft(Act::kSave, 0, 10, 40, "a\n");
  add(Act::kUnlink, 1, 20, 30);
  EXPECT_THAT(ending("a\n"), IsEmpty());
  timeline.events.back().actor = 0;
  EXPECT_THAT(ending("a\n"), ElementsAre("orphan"));
  timeline.events.at(1).error = ESTALE;
  timeline.rejected = {"a\n"};
  EXPECT_THAT(ending({}), IsEmpty());
  EXPECT_THAT(ending("a\n"), Contains("unsaved"));
  EXPECT_THAT(ending("old\n"), ElementsAre("stale"));
}

TEST_F(TimelineRules, ADraftFollowsAMoveOnItsOwnMountOnly) {
  draft(Act::kSave, 0, 10, 40, "a\n");
  add(Act::kMoveAcross, 0, 20, 30);
  EXPECT_THAT(ending({}, "a\n"), IsEmpty());
  EXPECT_THAT(ending("a\n", "old\n"), ElementsAre("left behind"));
  timeline.events.back().actor = 1;
  EXPECT_THAT(ending("a\n", "old\n"), IsEmpty());
}

}  // namespace
}  // namespace storhfs::test::concurrent
