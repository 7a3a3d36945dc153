// Empty collections that the application has open.

#include "tests/support/beside_application.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// `idle` is an empty collection of the parameter's engine.
class EmptyCollectionInUse : public BesideApplication, public testing::WithParamInterface<Engine> {
 protected:
  void fill_store() override {
    if (GetParam() == Engine::kDocuments) fs::create_directories(root / "idle/data");
    if (GetParam() == Engine::kLog) std::ignore = OutsideLog(root / "idle");
    if (is_queue()) write_file(root / "idle/queue.log", "");
    write_file(root / "idle" / lock_file(), "");
  }

  static bool is_queue() { return GetParam() == Engine::kQueue; }
  static std::string lock_file() {
    if (GetParam() == Engine::kDocuments) return ".storh/write.lock";
    return is_queue() ? "queue.lock" : "collection.lock";
  }

  [[nodiscard]] Finished remove_idle() const { return run("rm -r idle", mnt); }
  [[nodiscard]] int change_engine() const {
    return save(mnt / "idle/.collection.json",
                GetParam() == Engine::kLog ? R"({"engine":"queue"})" : R"({"engine":"log"})");
  }

  void expect_kept() {
    mounted().expect_warning("in use");
    const auto before = file_tree(root / "idle");
    const std::string description = read_file(mnt / "idle/.collection.json");
    EXPECT_THAT(remove_idle().output, HasSubstr(errno_text(EBUSY)));
    EXPECT_THAT(errors(), HasSubstr("in use"));
    const std::size_t told = errors().size();
    EXPECT_EQ(change_engine(), EBUSY);
    EXPECT_THAT(errors().substr(told), HasSubstr("in use"));
    EXPECT_EQ(file_tree(root / "idle"), before);
    EXPECT_EQ(read_file(mnt / "idle/.collection.json"), description);
  }

  void expect_removable() const {
    EXPECT_EQ(remove_idle().output, "");
    EXPECT_FALSE(fs::exists(root / "idle"));
  }
};

TEST_P(EmptyCollectionInUse, IsKeptWhileItsLockFileIsOpenForWriting) {
  mount();
  {
    const StandInUser user("exec 3<> " + lock_file(), root / "idle");
    expect_kept();
  }
  expect_removable();
}

TEST_P(EmptyCollectionInUse, IsKeptFromADaemonThatCannotSeeTheUsersPid) {
  REQUIRE_ROOT();
  const std::string launcher = "unshare -pf --mount-proc --kill-child";
  if (run(launcher + " true").status != 0) GTEST_SKIP() << "cannot make a pid namespace";
  const StandInUser user("exec 3<> " + lock_file(), root / "idle");
  // The mount ends with the namespace.
  const std::string script =
      program() + " root mnt && { rm -r mnt/idle; cat mnt/.storhfs/errors; umount mnt; }";
  EXPECT_THAT(run("mkdir -p mnt; " + launcher + " bash -c " + word(script), work.path()).output,
              AllOf(HasSubstr(errno_text(EBUSY)), HasSubstr("in use")));
  EXPECT_TRUE(fs::exists(root / "idle" / lock_file()));
}

TEST_P(EmptyCollectionInUse, TakesAnotherEngineOnceTheUserHasGone) {
  mount().expect_warning("in use");
  {
    const StandInUser user("exec 3<> " + lock_file(), root / "idle");
    EXPECT_EQ(change_engine(), EBUSY);
  }
  EXPECT_EQ(change_engine(), 0);
  EXPECT_TRUE(fs::exists(root / "idle" / (GetParam() == Engine::kLog ? "queue.log" : "manifest.jsonc")));
}

TEST_P(EmptyCollectionInUse, IsNotKeptForAReaderOfItsLockFileOrForTheMountsOwnSaves) {
  mount();
  const fs::path record = mnt / (is_queue() ? "idle/pending" : "idle") / nth_id(0).file_name();
  ASSERT_EQ(save(record, record_text(nth_id(0))), 0);
  const StandInUser reader("exec 3< " + lock_file(), root / "idle");
  expect_removable();
}

TEST_P(EmptyCollectionInUse, GoesOnTakingStorhsWrites) {
  REQUIRE_STORH();
  StorhSession application(root);
  // A document store opens its lock file with its first write.
  ASSERT_EQ(application.ask("$store = new " + storh_class(GetParam()) + "($root, 'idle');" +
                            (is_queue() ? "" : "$store->delete($store->put(['n' => 0])->id());")),
            "");
  mount();
  expect_kept();
  EXPECT_EQ(application.ask(is_queue() ? "$store->enqueue(['n' => 1]);" : "$store->put(['n' => 1]);"), "");
  application.end();
  const std::string records = is_queue() ? "idle/pending" : "idle";
  EXPECT_THAT(exported(records), HasSubstr(R"("data":{"n":1})"));
  EXPECT_TRUE(eventually([&] { return run("ls " + records + "/*.jsonc", mnt).status == 0; }));
  expect_removable();
}

INSTANTIATE_TEST_SUITE_P(Engines, EmptyCollectionInUse,
                         testing::Values(Engine::kDocuments, Engine::kLog, Engine::kQueue),
                         [](const auto& each) { return storh_class(each.param); });

/// storh leaves no marker in a queue.
class EmptyMarkedCollection : public EmptyCollectionInUse {};

TEST_P(EmptyMarkedCollection, IsKeptWhileAMarkersProcessLives) {
  mount();
  {
    const StandInUser user(StandInUser::kLeavesMarker, root / "idle");
    expect_kept();
  }
  expect_removable();
}

INSTANTIATE_TEST_SUITE_P(Engines, EmptyMarkedCollection, testing::Values(Engine::kDocuments, Engine::kLog),
                         [](const auto& each) { return storh_class(each.param); });

}  // namespace
}  // namespace storhfs::test
