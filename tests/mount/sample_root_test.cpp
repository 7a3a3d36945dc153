#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include "engine/json/jsonc.h"
#include "tests/support/indexed_store.h"
#include "tests/support/mount.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

/// A root that storh wrote, with what storh reads there.
class SampleRoot : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    REQUIRE_REFERENCE();
    root = work / "sample-root";
    output_of("tar xf " + word(reference_dir() / "sample-root.tar.gz"), work.path());
    expected = nlohmann::json::parse(read_file(reference_dir() / "sample-root.expected.json"));
  }

  void expect_records(const fs::path& top) const {
    for (const auto& [directory, records] : expected.items()) {
      Names names;
      for (const auto& [id, data] : records.items()) {
        names.push_back(id + ".jsonc");
        const auto found =
            nlohmann::json::parse(to_strict_json(read_file(top / directory / names.back()), Dialect::kNew))
                .at("data");
        EXPECT_TRUE(found == data || (found.empty() && data.empty()))
            << directory << '/' << id << ": " << found;
      }
      Names listed = list_names(top / directory);
      std::erase(listed, ".collection.json");
      EXPECT_EQ(listed, names) << directory;
    }
  }

  void restore() {
    mount();
    fs::create_directory(work / "restored");
    const Mount restored(work / "restored", work / "mnt2");
    output_of("rsync -a mnt/ copy/ && rsync -a copy/ mnt2/ && diff -r mnt mnt2", work.path());
    expect_records(restored.path());
  }

  nlohmann::json expected;
};

TEST_F(SampleRoot, ReadsAsStorhReadsItAndIsLeftAlone) {
  const auto before = file_tree(root);
  mount();
  expect_records(mnt);
  EXPECT_EQ(read_file(mnt / "events/.collection.json"), "{\"engine\":\"log\"}\n");
  EXPECT_THAT(read_file(mnt / "pages/.collection.json"),
              testing::HasSubstr(R"({"field":"slug","unique":true,"range":false})"));
  output_of(program() + " verify " + word(root));
  unmount();
  EXPECT_EQ(file_tree(root), before);
}

TEST_F(SampleRoot, GoesThroughRsyncIntoAnEmptyMount) {
  restore();
  EXPECT_EQ(output_of(program() + " verify restored", work.path()),
            output_of(program() + " verify " + word(root)));
}

TEST_F(SampleRoot, IsTheSameToStorhAfterARestore) {
  REQUIRE_STORH();
  restore();
  const std::string dump = R"(
    foreach ([new DocPerFileStore($root, 'pages'), new DocPerFileStore($root, 'crm/people'), new SegmentedLogStore($root, 'events'),
              new SegmentedLogStore($root, 'audit', partition: 'daily', partition_timestamp_ms: 1767348000000)] as $store) {
      $all = [];
      foreach ($store->stream() as $record) $all[$record->id()] = $record->data();
      ksort($all);
      echo count($all) > 0 && $store->verify()['ok'] ? json_encode($all) : 'BAD', "\n";
    }
    $queue = new LogQueue($root, 'jobs');
    echo json_encode($queue->counts()), $queue->requeue_timed_out(0), "\n";
    $jobs = [];
    while ($job = $queue->claim()) $jobs[$job->id()] = $job->data();
    ksort($jobs);
    echo json_encode($jobs);)";
  const std::string original = run_storh(root, dump);
  EXPECT_THAT(original, testing::Not(testing::HasSubstr("BAD")));
  EXPECT_EQ(run_storh(work / "restored", dump), original);
}

}  // namespace
}  // namespace storhfs::test
