#include <gmock/gmock.h>

#include "engine/format/schema/schema.h"
#include "engine/store/directory_writer.h"
#include "tests/support/crash_os.h"
#include "tests/support/recorded_store.h"

namespace storhfs::test {
namespace {

class SchemaFault : public testing::TestWithParam<Engine> {};

INSTANTIATE_TEST_SUITE_P(Promise, SchemaFault, testing::Values(Engine::kDocuments, Engine::kQueue),
                         [](const auto& engine) { return std::string(layout_of(engine.param).name); });

TEST_P(SchemaFault, ACrashLeavesTheOldSchemaOrTheNewAndAnAcknowledgedOneStays) {
  const TempDir work;
  UnsyncedOs quick;
  const auto describe = [&](RecordedStore& store, const std::string& schema) {
    DirectoryWriter(store.workspace, "c", {}).describe(Caller(), {GetParam(), {}, schema}, {});
  };
  const auto schema_in = [&](const DiskImage& image) {
    fs::remove_all(work / "cut");
    write_image(image, work / "cut");
    return read_schema_text(Directory::open_root(quick, work / "cut"), "c").value_or("none");
  };
  fs::create_directories(work / "store/c");
  RecordedStore start(quick, work / "store");
  describe(start, "true");

  CrashOs os(work / "store");
  Dice dice(7);
  std::set<DiskImage> images;
  RecordedStore store(os, work / "store");
  os.before_call = [&](OsCall what, int /*fd*/) {
    if (what >= OsCall::kWrite) images.merge(os.crash_images(dice));
    return 0;
  };
  describe(store, "{}");
  os.before_call = nullptr;
  std::set<std::string> schemas;
  for (const DiskImage& image : images) schemas.insert(schema_in(image));
  EXPECT_THAT(schemas, testing::ElementsAre("true", "{}"));
  for (const DiskImage& image : os.crash_images(dice)) EXPECT_EQ(schema_in(image), "{}");
}

}  // namespace
}  // namespace storhfs::test
