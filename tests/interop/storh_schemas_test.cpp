#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"
#include "tests/support/random_views.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using StorhSchemas = EditingTest;

TEST_F(StorhSchemas, JudgeRandomRecordsAsOursDo) {
  REQUIRE_STORH();
  constexpr auto kTypes = std::to_array<const char*>({"string", "int", "float", "bool", "mixed", "mixed"});
  fs::copy_file(source_dir() / "docs/storh-schema.php", work / "storh-schema.php");
  mount("-o history=0").expect_warning("refused");
  fs::create_directory(mnt / "judged");
  Dice dice(8);
  std::uint64_t saves = 0;
  std::string all_verdicts;
  for (int round = 0; round < 12; ++round) {
    std::string define = "$schema = Storh\\Schema::collection('judged');";
    for (const char* field : {"e", "r", "s"}) {
      if (!dice.one_in(4)) define += fmt::format("$schema->{}('{}');", dice.pick(kTypes), field);
      if (dice.one_in(4)) define += fmt::format("$schema->required(['{}']);", field);
    }
    const std::string schema =
        run_storh(root, define + R"(require "$root/../storh-schema.php"; echo storhfs_schema($schema);)");
    ASSERT_EQ(save(mnt / "judged/.collection.json", R"({"engine":"doc","schema":)" + schema + '}'), 0)
        << schema;
    std::string rows;
    std::string ours;
    for (int count = 0; count < 40; ++count) {
      const std::string data = count < 3
                                   ? std::to_array({"[]", "{}", "[1]"}).at(static_cast<std::size_t>(count))
                                   : random_data(dice);
      const RecordId id = nth_id(++saves);
      ours += save(mnt / "judged" / id.file_name(), record_text(id, data)) == 0 ? 'y' : 'n';
      rows += data + '\n';
    }
    write_file(work / "rows", rows);
    EXPECT_EQ(ours, run_storh(root, define + R"(foreach (file("$root/../rows") as $row) {
        try { $schema->validate(json_decode($row, true)); echo 'y'; } catch (Storh\StorageException) { echo 'n'; } })"))
        << define;
    all_verdicts += ours;
  }
  EXPECT_GT(std::min(std::ranges::count(all_verdicts, 'y'), std::ranges::count(all_verdicts, 'n')), 50);
}

TEST_F(StorhSchemas, OursGoesUnnoticedInEachEngine) {
  REQUIRE_STORH();
  mount();
  for (const Engine engine : {Engine::kDocuments, Engine::kLog, Engine::kQueue}) {
    const std::string name(layout_of(engine).name);
    const std::string description = fmt::format(R"({{"engine":"{}","schema":{{"required":["a"]}}}})", name);
    fs::create_directory(mnt / name);
    ASSERT_EQ(save(mnt / name / ".collection.json", description), 0);
    run_storh(root, fmt::format("$store = new {}($root, '{}'); $store->{}(['b' => 1]); $store->repair(); "
                                "exit($store->verify()['ok'] ? 0 : 1);",
                                storh_class(engine), name, engine == Engine::kQueue ? "enqueue" : "put"));
    EXPECT_THAT(read_file(mnt / name / ".collection.json"),
                testing::HasSubstr(R"("schema":{"required":["a"]})"));
    EXPECT_THAT(run(program() + " verify " + name, mnt).output, testing::HasSubstr("a is required"));
  }
}

}  // namespace
}  // namespace storhfs::test
