#include <gmock/gmock.h>

#include "engine/format/catalog.h"
#include "engine/format/detection.h"
#include "engine/store/late_description.h"
#include "tests/support/crash_os.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/recorded_store.h"

namespace storhfs::test {
namespace {

class LateDescriptionFault : public testing::TestWithParam<Engine> {
 protected:
  [[nodiscard]] static Names directories() {
    return GetParam() == Engine::kLog ? Names{"c", "c"} : Names{"c/pending", "c/processing"};
  }

  static void fill(RecordedStore& store) {
    for (std::uint64_t number = 0; number < 2; ++number)
      store.commit(directories()[number], {nth_id(number), Put{.bytes = record_text(nth_id(number))}});
  }

  static void describe(RecordedStore& store) {
    DirectoryWriter(store.workspace, "c", {}).describe(Caller(), {GetParam()}, {});
  }

  static void expect_all_records(RecordedStore& store) {
    for (std::uint64_t number = 0; number < 2; ++number) {
      EXPECT_TRUE(has_bytes(
          DirectoryWriter(store.workspace, directories()[number], {}).current()->read(nth_id(number)),
          record_text(nth_id(number))));
    }
  }

  void make_directories(const std::string& store) const {
    for (const std::string& directory : directories()) fs::create_directories(work / store / directory);
  }

  TempDir work;
  UnsyncedOs quick;
};

INSTANTIATE_TEST_SUITE_P(Promise, LateDescriptionFault, testing::Values(Engine::kLog, Engine::kQueue),
                         [](const auto& engine) { return std::string(layout_of(engine.param).name); });

TEST_P(LateDescriptionFault, ACrashLosesNothingAndRecoveryLeavesOneEngine) {
  make_directories("store");
  CrashOs os(work / "store");
  RecordedStore store(os, work / "store");
  fill(store);
  Dice dice(7);
  std::set<DiskImage> images;
  os.before_call = [&](OsCall what, int /*fd*/) {
    if (what >= OsCall::kWrite) images.merge(os.crash_images(dice));
    return 0;
  };
  describe(store);
  os.before_call = nullptr;
  std::set<std::optional<Engine>> engines;
  for (const DiskImage& image : images) {
    fs::remove_all(work / "cut");
    write_image(image, work / "cut");
    RecordedStore cut(quick, work / "cut");
    expect_all_records(cut);
    for (const std::string& directory : directories()) recover_take_over(Caller(), cut.workspace, directory);
    expect_all_records(cut);
    EXPECT_THAT(Catalog::of(Caller(), cut.root).omissions, testing::IsEmpty());
    engines.insert(DirectoryWriter(cut.workspace, directories()[0], {}).current()->site().engine);
  }
  EXPECT_THAT(engines, testing::ElementsAre(Engine::kDocuments, GetParam()));
}

TEST_P(LateDescriptionFault, AFailureLosesNothingAndTheNextTryWorks) {
  for (int failing = 0, calls = 1; failing < calls && !HasFailure(); ++failing) {
    SCOPED_TRACE(failing);
    const std::string name = std::to_string(failing);
    make_directories(name);
    TestOs os;
    RecordedStore store(os, work / name);
    fill(store);
    calls = 0;
    os.before_call = [&](OsCall what, int /*fd*/) {
      return what >= OsCall::kWrite && calls++ == failing ? ENOSPC : 0;
    };
    errno_of([&] { describe(store); });
    os.before_call = nullptr;
    expect_all_records(store);
    describe(store);
    expect_all_records(store);
    EXPECT_EQ(Occupants::of(store.root, "c").engines, std::vector{GetParam()});
  }
}

}  // namespace

}  // namespace storhfs::test
