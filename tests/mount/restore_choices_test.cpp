// What `storhfs restore` takes and leaves: fields, queues, and a live mount as its source.
#include <fmt/format.h>

#include <thread>

#include "tests/support/backups.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class RestoreChoice : public WholeStoreTest {
 protected:
  void SetUp() override {
    WholeStoreTest::SetUp();
    if (!IsSkipped()) shell("storhfs snapshot mnt s; storhfs backup mnt backup");
  }
  [[nodiscard]] std::string data_of(const std::string& view) const {
    return shell("jq -c .data mnt/" + view + "/*");
  }
};

TEST_F(RestoreChoice, AFieldComesBackAloneInTheRecordsThatBothHave) {
  for (const std::string collection : {"crm/people", "events"}) {
    shell("rm mnt/" + collection + "/.last/1/*");
    for (const std::string arguments :
         {"backup mnt/@ --field n --field added", "mnt/.snapshots/s mnt --field n --field added",
          "mnt/.snapshots/s mnt/@/.field/n --field added",
          "mnt/.snapshots/s/@/.field/n mnt/@ --field added"}) {
      shell("storhfs update mnt/" + collection + " --set n=0 --set added=1 --set kept=1");
      EXPECT_THAT(attempt(fmt::format("a={}; storhfs restore ${{a//@/{}}}", word(arguments), collection)),
                  ends_with(0, "0 records added"));
      EXPECT_EQ(data_of(collection + "/.first/2"), "{\"n\":1,\"kept\":1}\n{\"n\":2,\"kept\":1}\n")
          << arguments;
    }
  }
}

TEST_F(RestoreChoice, AFieldThatARecordHasLostComesBackThroughItsPath) {
  shell("storhfs update mnt/pages/$R --unset status --set other=1");
  EXPECT_EQ(attempt("storhfs diff mnt/.snapshots/s/pages/.field/status mnt/pages/.field/status").output,
            fmt::format("changed pages/{}: status\n", nth_id(0).file_name()));
  EXPECT_THAT(attempt("storhfs diff backup mnt/pages/.field/slug"), ends_with(0));
  shell("storhfs restore backup mnt/pages/.field/status");
  EXPECT_THAT(stored(0), testing::AllOf(HasSubstr(R"("status":"live")"), HasSubstr(R"("other":1)")));
}

TEST_F(RestoreChoice, AFieldThatNoRecordHasIsAMistake) {
  EXPECT_THAT(attempt("storhfs restore backup mnt/pages --field staus"), ends_with(1, "has the field staus"));
  EXPECT_THAT(attempt("storhfs restore backup mnt/pages --field status --delete"), ends_with(2, "--delete"));
}

TEST_F(RestoreChoice, AFieldKeepsWhatTheApplicationWritesMeanwhile) {
  const RecordId id = nth_id(40);
  const OutsideWriter people(root / "crm/people");
  people.put(id, record_text(id, R"({"n":1,"a":1})"));
  shell("storhfs backup mnt backup");
  people.put(id, record_text(id, R"({"n":2,"a":1})"));
  UniqueFd lock = hold_lock("crm/people/.storh/write.lock");
  Process restoring("exec " + program() + " restore backup mnt/crm --field n", work.path());
  ASSERT_TRUE(eventually([&] { return !shell("find root/crm/people/data -name '.storhfs-*'").empty(); }));
  people.put(id, record_text(id, R"({"n":2,"a":2})"));
  lock.reset();
  EXPECT_THAT(restoring.wait(), ends_with(0, "1 changed"));
  EXPECT_EQ(read_file(people.path_of(id)), record_text(id, R"({"n":1,"a":2})"));
}

TEST_F(RestoreChoice, AQueueWhoseJobsAreAllFinishedIsLeftAlone) {
  shell("rm mnt/jobs/*/*.jsonc");
  EXPECT_THAT(attempt("storhfs restore backup mnt"), ends_with(0, "left the queue jobs alone"));
  EXPECT_THAT(list_names(mnt / "jobs/pending"), testing::IsEmpty());
  shell("storhfs restore backup mnt --queues; diff -r backup/jobs mnt/jobs");
}

TEST_F(RestoreChoice, ALiveMountIsReadFromASnapshot) {
  const OutsideWriter busy(root / "busy");
  const std::jthread application([&](const std::stop_token& stop) {
    for (std::uint64_t number = 0; !stop.stop_requested(); ++number) {
      const UniqueFd lock = hold_lock("busy/.storh/write.lock");
      busy.put(nth_id(number + 20));
      busy.remove(nth_id(number));
    }
  });
  for (int round = 0; round < 4; ++round)
    EXPECT_THAT(attempt("rm -rf staging; storhfs restore mnt staging && storhfs verify staging"),
                ends_with(0));
  EXPECT_THAT(list_names(mnt / ".snapshots"), testing::ElementsAre("s"));
}

}  // namespace
}  // namespace storhfs::test
