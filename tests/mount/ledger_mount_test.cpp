#include <fcntl.h>
#include <gmock/gmock.h>
#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Logs : public EditingTest {
 protected:
  [[nodiscard]] fs::path event(std::uint64_t number) const {
    return mnt / "events" / nth_id(number).file_name();
  }
  OutsideLog log{root / "events"};
};

TEST_F(Logs, ASaveIsCompactAndKeepsItsKeyOrder) {
  mount().expect_warning("refused events/");
  const std::string start = R"({"id":")" + nth_id(0).text() + '"';
  EXPECT_EQ(save(event(0), start + R"(, "data": { "z": 1.50, /* why */ "a": {}, } })"), 0);
  EXPECT_EQ(read_file(event(0)), record_text(nth_id(0), R"({"z":1.5,"a":[]})"));
  EXPECT_EQ(save(event(0), start + R"(,"data":[],"note":1})"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(R"("note" would be lost)"));
  output_of("rm events/*; sync events", mnt);
  EXPECT_THAT(framed_payloads(log.active()),
              ElementsAre(R"({"op":"put",)" + start.substr(1) + R"(,"data":{"z":1.5,"a":[]}})",
                          R"({"op":"delete",)" + start.substr(1) + "}"));
}

TEST_F(Logs, AnIncrementalRsyncCopiesEachOverwriteAndNothingElse) {
  for (std::uint64_t number = 0; number < 5; ++number) log.put(nth_id(number));
  mount();
  const auto copied = [&] {
    return output_of("rsync -a --out-format=%n mnt/events/ copy/ | { grep jsonc || true; }", work.path());
  };
  copied();
  for (int version = 2; version < 6; ++version) {
    log.put(nth_id(1), "{\"a\":" + std::to_string(version) + "}");
    if (version == 3) log.roll();
    if (version == 4) log.compact();
    EXPECT_EQ(copied(), nth_id(1).file_name() + "\n");
  }
}

TEST_F(Logs, AnOpenRecordOutlivesACompaction) {
  log.put(nth_id(0));
  mount();
  const UniqueFd reader(::open(event(0).c_str(), O_RDONLY | O_CLOEXEC));
  log.remove(nth_id(0));
  log.compact();
  EXPECT_THAT(list_names(mnt / "events"), ElementsAre(".collection.json"));
  EXPECT_EQ(read_file("/proc/self/fd/" + std::to_string(reader.get())), record_text(nth_id(0)));
}

TEST_F(Logs, PartitionsShowBesideTheRecords) {
  log.put(nth_id(0));
  mount();
  OutsideLog(root / "events/partitions/2026-01").put(nth_id(1));
  EXPECT_THAT(
      split_lines(output_of("find events -name '*.jsonc'", mnt)),
      ElementsAre("events/" + nth_id(0).file_name(), "events/partitions/2026-01/" + nth_id(1).file_name()));
}

TEST_F(Logs, DamageIsReportedInThreePlacesAndNothingIsCut) {
  log.put(nth_id(0));
  const std::string place =
      "events/segments/seg-000001.ndjson: bad line at offset " + std::to_string(fs::file_size(log.active()));
  mount().expect_warning(place);
  list_names(mnt / "events");
  append_file(log.active(), "junk\n");
  log.put(nth_id(1));
  const std::string damaged = read_file(log.active());
  EXPECT_TRUE(eventually([&] { return errors().find(place) != std::string::npos; }));
  const Finished verified = run(program() + " verify root", work.path());
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.output, HasSubstr(place));
  EXPECT_EQ(save(event(2), record_text(nth_id(2))), EIO);
  EXPECT_EQ(rejected(), record_text(nth_id(2)));
  EXPECT_EQ(errno_of([&] { fs::remove(event(0)); }), EIO);
  EXPECT_EQ(read_file(event(1)), record_text(nth_id(1)));
  EXPECT_EQ(read_file(log.active()), damaged);
}

class Queues : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":{"n":1})");
    mount("-o unlink_delay=0");
  }
  [[nodiscard]] Finished in_jobs(const std::string& script) const {
    return run(prelude() + script, mnt / "jobs");
  }
  /// Where jobs are after `script`, and the events that it wrote.
  std::string after(const std::string& script) {
    std::string result =
        output_of(prelude() + script + "\nfind . -name '*.jsonc' -printf '%h '", mnt / "jobs");
    const Names events = framed_payloads(root / "jobs/queue.log");
    for (const std::string& json : std::span(events).subspan(std::exchange(seen, events.size())))
      result +=
          json.substr(7, json.find('"', 7) - 7) + (json.find("false") == std::string::npos ? ";" : "(gone);");
    return result;
  }

  std::size_t seen = 1;
};

TEST_F(Queues, OrdinaryToolsMoveAJobThroughItsStates) {
  EXPECT_THAT(list_names(mnt / "jobs"), ElementsAre(".collection.json", "done", "pending", "processing"));
  EXPECT_EQ(after("mv pending/$R processing/; cp processing/$R $WORK/job"), "./processing claim;");
  EXPECT_EQ(after("mv processing/$R pending/; cmp pending/$R $WORK/job"), "./pending requeue;");
  EXPECT_EQ(after("mv pending/$R processing/; mv processing/$R done/"), "./done claim;complete;");
  EXPECT_EQ(read_file(mnt / "jobs/done" / nth_id(0).file_name()), record_text(nth_id(0), "[]"));
  EXPECT_EQ(after("rm done/$R"), "purge;");
  EXPECT_EQ(after("cp $WORK/job processing/$R"), "./processing enqueue;claim;");
  EXPECT_EQ(after("rm processing/$R"), "complete(gone);");
  EXPECT_EQ(after("cp $WORK/job done/$R"), "./done complete;");
  EXPECT_EQ(after("cp $WORK/job pending/$R"), "./pending enqueue;");
  EXPECT_EQ(after("echo '{}' | " + program() + " put $STORE jobs >/dev/null"),
            "./pending ./pending enqueue;");
  EXPECT_THAT(store_problems(root, "jobs"), IsEmpty());
}

TEST_F(Queues, AClaimThatComesSecondFails) {
  UniqueFd lock = hold_lock("jobs/queue.lock");
  Process claimant(prelude() + "mv pending/$R processing/", mnt / "jobs");
  EXPECT_TRUE(eventually(
      [&] { return mounted().counter("/requests/rename2") + mounted().counter("/requests/rename") > 0; }));
  queue_event(root / "jobs", "claim", nth_id(0));
  lock.reset();
  EXPECT_NE(claimant.wait().status, 0);
  EXPECT_EQ(after(""), "./processing claim;");
}

TEST_F(Queues, AnEditDoesNotBringBackAJobThatWasClaimedMeanwhile) {
  mounted().expect_warning("refused jobs/pending");
  const UniqueFd editor(
      ::open((mnt / "jobs/pending" / nth_id(0).file_name()).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  queue_event(root / "jobs", "claim", nth_id(0));
  EXPECT_EQ(::write(editor.get(), good.data(), good.size()), -1);
  EXPECT_NE(::fsync(editor.get()), 0);
  EXPECT_THAT(errors(), HasSubstr("the job left pending/ while it was open"));
  EXPECT_EQ(after(""), "./processing claim;");
}

TEST_F(Queues, WhatHasNoMeaningIsRefused) {
  for (const char* reason :
       {"a job goes in pending/", "hold only jobs", "part of a queue", "no payload", "cannot be named"})
    mounted().expect_warning(reason);
  expect_refused("cp $GOOD ../jobs/$R", EBADMSG, "a job goes in pending/");
  expect_refused("cd ../jobs; mv pending/$R .", EBADMSG, "a job goes in pending/");
  expect_refused("mkdir ../jobs/pending/x", EPERM, "hold only jobs");
  expect_refused("cd ../jobs; mv done old", EPERM, "part of a queue");
  expect_refused("rmdir ../jobs/pending", ENOTEMPTY, "");
  expect_refused("cd ../jobs; cp .collection.json done/", EPERM, "cannot be named");
  EXPECT_EQ(after("mv pending/$R done/; if mv done/$R pending/ 2>/dev/null; then exit 1; fi"),
            "./done complete;");
}

TEST_F(Queues, DirectoriesMadeAheadOfTheDescriptionBecomeItsStates) {
  output_of(prelude() +
                "mkdir -p new/pending new/done; cd new/pending; cp ../../jobs/.collection.json ..; cp $GOOD "
                "$R; mv $R ../done/",
            mnt);
  EXPECT_THAT(list_names(mnt / "new/done"), ElementsAre(nth_id(0).file_name()));
  EXPECT_THAT(list_names(root / "new"), testing::UnorderedElementsAre("queue.log", "queue.lock"));
}

}  // namespace
}  // namespace storhfs::test
