#include "fusefs/save/bases.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <deque>

#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using BaseKind = BaseChoice::Kind;

std::shared_ptr<OpenVersion> version_with(const std::string& bytes) {
  return std::make_shared<OpenVersion>(std::make_shared<Content>(FileStat(), bytes));
}

TEST(Bases, AreBoundedAndASearchDropsOnlyItsOwn) {
  const TestOs os;
  Bases bases(os, ConflictRule::kMerge);
  const auto key = [](std::uint64_t number) { return Bases::key_of("pages", nth_id(number)); };
  bases.read(::gettid(), key(0), version_with("open in an editor"));

  const auto large = version_with(std::string(100'000, ' '));
  std::deque<Process> searches;
  for (int count = 0; count < 12; ++count) {
    const pid_t search = searches.emplace_back("exec sleep 300").pid();
    for (std::uint64_t number = 0; number < 200; ++number) bases.read(search, key(number), large);
    EXPECT_LE(bases.bytes(), Bases::kMostBytes);
  }
  EXPECT_GT(bases.bytes(), Bases::kMostBytes / 2);
  const BaseChoice editors = bases.choose(bases.process(::gettid()), key(0), "new", Route::kWritten, {});
  ASSERT_EQ(editors.kind, BaseKind::kHeld);
  EXPECT_EQ(editors.content->read_all(), "open in an editor");
  const ProcessPtr last = bases.process(searches.back().pid());
  EXPECT_EQ(bases.choose(last, key(0), "new", Route::kWritten, {}).kind, BaseKind::kDropped);
  EXPECT_EQ(bases.choose(last, key(199), "new", Route::kWritten, {}).kind, BaseKind::kHeld);
  EXPECT_EQ(bases.choose(last, key(200), "new", Route::kWritten, {}).kind, BaseKind::kNone);
}

TEST(Bases, ACallerWithoutAPidHasNone) {
  const TestOs os;
  Bases bases(os, ConflictRule::kMerge);
  bases.read(0, BaseKey{1}, version_with("{}"));
  EXPECT_EQ(bases.bytes(), 0);
}

class ChoosingABase : public testing::Test {
 protected:
  static std::string text(int logins, int name) {
    return fmt::format(R"({{"logins":{},"name":{}}})", logins, name);
  }
  /// The base's bytes; "none" if the bytes replace the record.
  [[nodiscard]] std::string base(std::string_view command, const std::string& bytes, Duration later = {},
                                 Route route = Route::kWritten) const {
    const BaseChoice choice = choose_base(seen, command, bytes, route, Instant(later));
    if (choice.kind == BaseKind::kPutBack) return "put back";
    return choice.content ? choice.content->read_all() : "none";
  }

  Sightings seen{.versions = {{version_with(text(0, 0)), Instant()}}, .last_read = Instant()};
  const Duration minute = std::chrono::minutes(1);
};

TEST_F(ChoosingABase, AProgramHasTheLastVersionThatItRead) {
  seen.versions.push_back({version_with(text(1, 0)), Instant()});
  EXPECT_EQ(base("python3", text(0, 1)), text(1, 0));
}

TEST_F(ChoosingABase, AnEditorHasTheLastVersionThatItsBufferShows) {
  seen.versions.push_back({version_with(text(1, 0)), Instant()});
  EXPECT_EQ(base("vim.basic", text(0, 1)), text(0, 0));
  EXPECT_EQ(base("emacs-nox", text(1, 1)), text(1, 0));
  EXPECT_EQ(base("nvim", text(5, 0)), text(0, 0));
  seen.refused_at = Instant();
  EXPECT_EQ(base("nvim", text(5, 0)), text(1, 0));
  EXPECT_EQ(base("nvim", text(1, 0), minute), "put back");
}

TEST_F(ChoosingABase, AnEditorThatHasLoadedAChangeCanTakeItBack) {
  seen.versions.push_back({version_with(text(1, 0)), Instant()});
  EXPECT_EQ(base("vimdiff", text(0, 0)), text(0, 0));
  EXPECT_EQ(base("vimdiff", text(0, 0), minute), text(1, 0));
  // With another edit beside it, that cannot be told from a buffer that was never loaded again.
  EXPECT_THAT(choose_base(seen, "vim", text(0, 1), Route::kWritten, Instant(minute)).doubtful,
              testing::ElementsAre(FieldPath{"logins"}));
}

TEST_F(ChoosingABase, AChangeThatIsTakenBackRightAfterALoadIsSavedOrNamed) {
  seen.versions.push_back({version_with(text(1, 0)), Instant()});
  EXPECT_THAT(choose_base(seen, "vim", text(0, 0), Route::kWritten, {}).doubtful,
              testing::ElementsAre(FieldPath{"logins"}));
  seen.removed = seen.versions.back().content();
  EXPECT_EQ(base("vim", text(0, 0)), text(0, 0));
  // An editor that renames the record to its backup does not read it for that.
  seen.removal = Sightings::Removal::kBackedUp;
  EXPECT_EQ(base("vim", text(0, 0)), text(1, 0));
}

TEST_F(ChoosingABase, TheBasesOwnBytesChangeNothingUnlessTheyAreRestoredOnPurpose) {
  const std::string same = text(0, 0);
  EXPECT_EQ(base("python3", same), same);
  EXPECT_EQ(base("sed", same, minute, Route::kRenamedByWriter), same);
  EXPECT_EQ(base("jq", same, {}, Route::kRenamedByAnother), same);
  EXPECT_EQ(base("nano", same, minute), same);
  EXPECT_EQ(base("python3", same, minute), "none");
  EXPECT_EQ(base("cp", same, {}, Route::kRenamedByAnother), "none");
  seen.origin = Sightings::Origin::kSavedAndMerged;
  EXPECT_EQ(base("python3", same, minute), same);
}

}  // namespace
}  // namespace storhfs::test
