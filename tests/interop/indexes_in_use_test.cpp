// Range indexes, of which a running storh remembers byte offsets.

#include "tests/support/beside_application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The parameter is what builds the indexes anew.
class RangeIndexInUse : public BesideApplication, public testing::WithParamInterface<std::string> {
 protected:
  /// More pages than lie between two checkpoints of a range file.
  void fill_store() override {
    fs::remove_all(root / "pages/.storh/indexes");
    write_file(root / "pages/.storh/indexes/manifest.jsonc",
               R"({"fields":[{"field":"at","unique":false,"range":true},)"
               R"({"field":"rank","unique":true,"range":true}]})"
               "\n");
    for (std::uint64_t number = 0; number < 350; ++number) pages.put(nth_id(number), page_text(number));
    output_of(program() + " reindex root pages", work.path());
  }

  static bool through_mount() { return GetParam() == "description"; }

  /// Returns what storhfs had to say about it.
  std::string rebuild() {
    if (!through_mount()) return complaints_of(GetParam() + " root pages");
    do_in_pages(R"(sed 's/"indexes": *\[/&{"field":"title"},/' .collection.json > $WORK/description
      grep -q title $WORK/description; cp $WORK/description .collection.json)");
    return errors();
  }

  /// The same where the user must be told.
  std::string rebuild_with_warning() {
    if (through_mount()) mounted().expect_warning("restart");
    return rebuild();
  }

  /// After this, a new range file would have other offsets.
  void remove_first_pages() const { do_in_pages("rm $(ls | sed -n 2,60p); sync ."); }
  /// As a crash between a record and its indexes would. The index of `rank` stays right.
  void spoil_index_of_at() const { pages.put(nth_id(0), page_text(0, 7)); }

  [[nodiscard]] std::string rank_files() const {
    return output_of("stat -c '%n %i %s %y' 72616e6b.*", root / "pages/.storh/indexes/entries/range");
  }

  const std::string count_between = "echo count($store->query()->where('rank')->between(300, 340)->get());";
};

TEST_P(RangeIndexInUse, StaysInPlaceIfItVerifies) {
  mount();
  remove_first_pages();
  const StandInUser user("exec 3<> .storh/write.lock", root / "pages");
  const std::string before = rank_files();
  // storh reads the definitions once.
  EXPECT_EQ(rebuild_with_warning().find("restart") != std::string::npos, through_mount());
  EXPECT_EQ(rank_files(), before);
}

TEST_P(RangeIndexInUse, StaysInPlaceWhileAnotherIsRebuilt) {
  mount();
  remove_first_pages();
  spoil_index_of_at();
  const std::string before = rank_files();
  EXPECT_THAT(rebuild(), Not(HasSubstr("pid "))) << "nobody uses the collection";
  EXPECT_EQ(rank_files(), before);
}

TEST_P(RangeIndexInUse, IsRebuiltWithAWarningThatNamesEachUser) {
  mount();
  spoil_index_of_at();
  const StandInUser with_lock("exec 3<> .storh/write.lock", root / "pages");
  const StandInUser with_marker(StandInUser::kLeavesMarker, root / "pages");
  const auto names_both = AllOf(asks_to_restart(with_lock.pid()), asks_to_restart(with_marker.pid()));
  EXPECT_THAT(rebuild_with_warning(), names_both);
  if (through_mount()) {
    EXPECT_THAT(mounted().daemon().output(), names_both);
  }
}

TEST_P(RangeIndexInUse, GoesOnAnsweringStorh) {
  REQUIRE_STORH();
  StorhSession application(root);
  ASSERT_EQ(application.ask("$store = new DocPerFileStore($root, 'pages');" + count_between), "41");
  mount();
  remove_first_pages();
  rebuild();
  EXPECT_EQ(application.ask(count_between), "41");
  EXPECT_THAT(application.ask("$store->put(['rank' => 300]);"), HasSubstr("Unique index violation"));
  application.end();
}

TEST_P(RangeIndexInUse, AnswersStorhRightlyAfterTheRestartThatARebuildAsksFor) {
  REQUIRE_STORH();
  const std::string open = "$store = new DocPerFileStore($root, 'pages');";
  StorhSession application(root);
  ASSERT_EQ(application.ask(open + "$store->put(['slug' => 'theirs']);" + count_between), "41");
  mount();
  remove_first_pages();
  pages.remove(nth_id(100));
  EXPECT_THAT(rebuild_with_warning(), asks_to_restart(application.pid()));
  application.end();
  EXPECT_EQ(run_storh(root, open + count_between), "41");
}

INSTANTIATE_TEST_SUITE_P(Rebuilds, RangeIndexInUse, testing::Values("reindex", "repair", "description"),
                         [](const auto& each) { return each.param; });

TEST_F(BesideApplication, ARebuildInAnotherPidNamespaceStillAsksForARestart) {
  REQUIRE_ROOT();
  const std::string launcher = "unshare -pf --mount-proc --kill-child";
  if (run(launcher + " true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  pages.remove(nth_id(0));
  const StandInUser user("exec 3<> .storh/write.lock", root / "pages");
  EXPECT_THAT(complaints_of("reindex root pages", launcher), HasSubstr("restart"));
}

}  // namespace
}  // namespace storhfs::test
