// Imports into a queue.

#include <fmt/format.h>

#include "tests/support/beside_application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The parameter names the queue to `import`.
class ImportedJobs : public BesideApplication, public testing::WithParamInterface<std::string> {
 protected:
  void fill_store() override { write_file(root / "jobs/queue.log", ""); }

  void import_rows(const std::string& rows, const std::string& collection = GetParam()) const {
    write_file(work / "rows", rows);
    complaints_of("import root " + collection + " rows");
  }

  static std::string row(std::uint64_t number, const std::string& members) {
    return fmt::format("{{\"id\":\"{}\",{}}}\n", nth_id(number).text(), members);
  }

  const std::string rows_with_ids = row(0, R"("payload":{"n":0})") + row(1, R"("payload":[])") +
                                    row(2, R"("payload":{"data":{"n":2}})") + row(3, R"("payload":"text")") +
                                    row(4, R"("task":"render")");
  const std::string row_without_id = "{\"payload\":{\"n\":5}}\n";
};

TEST_P(ImportedJobs, TakeTheirPayloadFromTheRow) {
  import_rows(rows_with_ids + row_without_id);
  const auto whole = [](std::uint64_t number, const std::string& members) {
    return record_text(nth_id(number), split_lines(row(number, members)).front());
  };
  EXPECT_THAT(exported("jobs/pending"),
              AllOf(testing::StartsWith(record_text(nth_id(0), R"({"n":0})") + record_text(nth_id(1), "[]") +
                                        record_text(nth_id(2), R"({"data":{"n":2}})") +
                                        whole(3, R"("payload":"text")") + whole(4, R"("task":"render")")),
                    testing::EndsWith("\"data\":{\"n\":5}}\n")));
}

/// storh would drop such a key in silence.
TEST_P(ImportedJobs, AreRefusedIfAKeyBesideThePayloadWouldBeLost) {
  write_file(work / "rows", row(0, R"("payload":{"n":0},"ts":5)"));
  const Finished refused = run(program() + " import root " + GetParam() + " rows", work.path());
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr(R"("ts" beside "id" and "payload" would be lost)"));
}

TEST_P(ImportedJobs, GetANewIdInThePlaceOfNull) {
  import_rows(R"({"id":null,"payload":{"n":0}})");
  EXPECT_THAT(exported("jobs/pending"), testing::EndsWith("\"data\":{\"n\":0}}\n"));
}

TEST_P(ImportedJobs, CanComeFromAnExport) {
  const std::string rows = row(0, R"("data":{"n":0})") + row(1, R"("data":{"payload":{"n":1}})");
  import_rows(rows);
  EXPECT_EQ(exported("jobs/pending"), rows);
}

TEST_P(ImportedJobs, AreThoseThatStorhMakesOfTheSameRows) {
  REQUIRE_STORH();
  import_rows(rows_with_ids + row_without_id);
  const auto claimed_from = [&](const std::string& queue) {
    return run_storh(root, "foreach ((new LogQueue($root, '" + queue + R"('))->claimMany(9) as $n => $job)
      echo $n < 5 ? $job->id() : 'a new id', ' ', json_encode($job->data()), "\n";)");
  };
  run_storh(root, R"((new LogQueue($root, 'theirs'))
    ->enqueueMany(array_map(fn($row) => json_decode($row, true), file("$root/../rows")));)");
  EXPECT_EQ(claimed_from("jobs"), claimed_from("theirs"));
}

INSTANTIATE_TEST_SUITE_P(Names, ImportedJobs, testing::Values("jobs", "jobs/pending"),
                         [](const auto& each) { return each.index == 0 ? "queue" : "state"; });

TEST_F(BesideApplication, APayloadIsAnOrdinaryFieldOfAnImportedDocument) {
  write_file(work / "rows", "{\"payload\":{\"n\":1}}\n");
  complaints_of("import root pages rows");
  EXPECT_THAT(exported("pages"), HasSubstr(R"("data":{"payload":{"n":1}})"));
}

}  // namespace
}  // namespace storhfs::test
