#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

/// `ev` has two daily partitions. Record 0 is of 2026-01-01, and was put into the day after.
class PartitionedLog : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    first.put(nth_id(1));
    second.put(nth_id(0));
    second.put(nth_id(2));
  }

  [[nodiscard]] Finished command(const std::string& words, const std::string& input = "") const {
    return run("printf %s " + word(input) + " | " + program() + ' ' + words, work.path());
  }

  OutsideLog first{root / "ev/partitions/2026-01-01"};
  OutsideLog second{root / "ev/partitions/2026-01-02"};
};

TEST_F(PartitionedLog, APutGoesToThePartitionOfItsTime) {
  const Finished put = command("put root ev 2>note", R"({"a":1})");
  const RecordId id = id_from(put.output);
  const std::string partition =
      fmt::format("ev/partitions/{:%Y-%m-%d}", fmt::gmtime(id.created().count() / 1000));
  EXPECT_EQ(read_file(work / "note"), "storhfs: made the log collection " + partition + "\n");
  EXPECT_EQ(command("export root " + partition).output, record_text(id));
  EXPECT_EQ(list_names(root / "ev"), Names{"partitions"});
  if (environment("STORH_SRC").empty()) return;
  EXPECT_EQ(run_storh(root, fmt::format("echo json_encode((new SegmentedLogStore($root, 'ev', partition: "
                                        "'daily', partition_timestamp_ms: {}))->get('{}')->data());",
                                        id.created().count(), id.text())),
            R"({"a":1})");
}

TEST_F(PartitionedLog, AnImportReplacesARecordWhereItIsAndFollowsMonthlyPartitionsToo) {
  EXPECT_EQ(command("import root ev", record_text(nth_id(0), R"({"n":7})") + record_text(nth_id(3))).output,
            "ev: stored 2 records (1 replaced)\n");
  EXPECT_EQ(command("export root ev/partitions/2026-01-01").output,
            record_text(nth_id(1)) + record_text(nth_id(3)));
  EXPECT_EQ(command("export root ev/partitions/2026-01-02").output,
            record_text(nth_id(0), R"({"n":7})") + record_text(nth_id(2)));

  const OutsideLog december(root / "monthly/partitions/2025-12");
  const OutsideLog left_by_storhs_command_line(root / "monthly");
  EXPECT_EQ(command("import root monthly", record_text(nth_id(3))).status, 0);
  EXPECT_EQ(command("export root monthly/partitions/2026-01").output, record_text(nth_id(3)));
}

TEST_F(PartitionedLog, TheCommandsCoverEveryPartition) {
  EXPECT_EQ(command("export root ev").output,
            record_text(nth_id(0)) + record_text(nth_id(1)) + record_text(nth_id(2)));
  EXPECT_EQ(command("verify root ev").output,
            "ev/partitions/2026-01-01: ok, 1 record\nev/partitions/2026-01-02: ok, 2 records\n");
  EXPECT_EQ(nlohmann::json::parse(command("stats root ev --json").output)["collections"].size(), 2);

  append_file(second.active(), "bad\n" + OutsideLog::put_line(nth_id(4)));
  EXPECT_EQ(command("verify root ev").status, 1);
  const auto report = nlohmann::json::parse(command("repair root ev --json 2>/dev/null").output);
  EXPECT_EQ(report["name"], "ev");
  EXPECT_EQ(report["ok"], true);
  EXPECT_EQ(report["records"], 3);
  EXPECT_EQ(report["cuts"].size(), 1);
}

TEST_F(PartitionedLog, ARecordSavedBesideThePartitionsIsRefused) {
  mount().expect_warning("partitioned log");
  EXPECT_EQ(save(mnt / "ev" / nth_id(5).file_name(), record_text(nth_id(5))), EPERM);
  EXPECT_EQ(list_names(root / "ev"), Names{"partitions"});
}

TEST_F(PartitionedLog, MakingACollectionIsSaidAndTheEngineCanBeChosen) {
  EXPECT_EQ(command("put root paegs >/dev/null", "{}").output, "storhfs: made the doc collection paegs\n");
  EXPECT_EQ(command("put root paegs >/dev/null", "{}").output, "");
  for (const std::string engine : {"doc", "log", "queue"}) {
    EXPECT_EQ(command(fmt::format("import root new/{0} --engine {0} >/dev/null", engine), "{}").output,
              fmt::format("storhfs: made the {0} collection new/{0}\n", engine));
    const auto stats =
        nlohmann::json::parse(command("stats root --json new/" + engine).output)["collections"][0];
    EXPECT_EQ(stats["engine"], engine);
    EXPECT_EQ(stats["records"], 1);
  }
  EXPECT_THAT(command("put root pages --engine log", "{}").output,
              HasSubstr("pages is a doc collection already"));
  EXPECT_EQ(command("put root other --engine sql", "{}").status, 2);
  EXPECT_EQ(command("import root other", "no JSON").status, 1);
  EXPECT_FALSE(fs::exists(root / "other"));
}

}  // namespace

}  // namespace storhfs::test
