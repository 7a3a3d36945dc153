#include <gmock/gmock.h>

#include "engine/collection/collection_writer.h"
#include "engine/format/ledger_format.h"
#include "engine/json/compact.h"
#include "engine/ledger/ledger.h"
#include "engine/store/engines.h"
#include "engine/store/workspace.h"
#include "tests/support/dice.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CompactJson, IsWhatStorhWouldWrite) {
  const auto compact = [](std::string_view text) { return compact_json(text, Dialect::kNew); };
  EXPECT_EQ(compact(R"({ "z": 1, /* c */ "a": [1.0, 1e25, "\/\u00e9\u2028", null, ], })"),
            R"({"z":1,"a":[1.0,1.0e+25,"/é\u2028",null]})");
  EXPECT_EQ(compact(R"({"a":{},"b":[[],{"c":{}}],"d":true})"), R"({"a":[],"b":[[],{"c":[]}],"d":true})");
  EXPECT_EQ(compact(R"({"a":1,"b":{"x":1,"x":2},"a":[3],"a":{"k":4}})"), R"({"a":{"k":4},"b":{"x":2}})");
  EXPECT_EQ(compact(R"([{"0":"a","1":"b"},{"1":"b"}])"), R"([["a","b"],{"1":"b"}])");
}

class LedgerTest : public testing::Test {
 protected:
  /// As a new process would find it.
  Ledger& reopen(Engine engine = Engine::kLog) {
    held.reset();
    held = workspace.ledgers().of({engine, engine == Engine::kLog ? "log" : "jobs"});
    return *held;
  }
  std::string data(std::uint64_t number, StateNumber state = 0) {
    const ContentPtr content = held->open(state, nth_id(number));
    if (!content) return "none";
    const std::string text = content->read_all();
    EXPECT_EQ(held->find(nth_id(number)).value_or(Ledger::Found()).stat.size, text.size());
    return text.substr(52, text.size() - 54);
  }
  std::int64_t second_of(std::uint64_t number) {
    held->catch_up();
    return to_timespec(held->find(nth_id(number)).value_or(Ledger::Found()).stat.mtime).tv_sec;
  }
  void save(std::uint64_t number, std::uint64_t max_segment_bytes = 1U << 20U) {
    commit_one(*traits_of(Engine::kLog).make_writer(workspace, {Engine::kLog, "log"}, {max_segment_bytes}),
               Caller(), {nth_id(number), Put{record_text(nth_id(number))}});
  }
  Names problems() { return traits_of(Engine::kLog).verify(Caller(), root, {Engine::kLog, "log"}).problems; }

  TempDir work;
  OutsideLog log{work / "log"};
  TestOs os;
  Directory root = Directory::open_root(os, work.path());
  Workspace workspace{root};
  std::shared_ptr<Ledger> held;
};

TEST_F(LedgerTest, AHalfWrittenLineIsNotYetThereAndAWriterCutsIt) {
  const std::string first = OutsideLog::put_line(nth_id(0));
  const std::string second = OutsideLog::put_line(nth_id(1), R"({"b":2})");
  for (std::size_t size = 1; size + 1 < second.size(); size += 7) {
    write_file(log.active(), first + second.substr(0, size));
    reopen();
    EXPECT_EQ(data(1), "none");
    EXPECT_THAT(problems(), IsEmpty());
    EXPECT_EQ(fs::file_size(log.active()), first.size() + size);
    if (size % 2 == 0) {
      append_file(log.active(), second.substr(size));
      EXPECT_EQ(data(1), R"({"b":2})");
    } else {
      save(2);
      EXPECT_EQ(read_file(log.active()), first + OutsideLog::put_line(nth_id(2)));
    }
  }
}

TEST_F(LedgerTest, ALineThatStorhReadsWithoutItsNewlineIsKept) {
  const std::string line = OutsideLog::put_line(nth_id(0));
  write_file(log.active(), line.substr(0, line.size() - 1));
  reopen();
  EXPECT_EQ(data(0), R"({"a":1})");
  save(1);
  EXPECT_EQ(read_file(log.active()), line + OutsideLog::put_line(nth_id(1)));
}

TEST_F(LedgerTest, DamageIsNamedAndStopsWritesUntilItIsMended) {
  const std::string first = OutsideLog::put_line(nth_id(0));
  const std::string last = OutsideLog::put_line(nth_id(1));
  // A line of its own, a torn one that the application appended to, and a whole one that is no record.
  for (const std::string& bad :
       {std::string("7\t00000000\t{\"a\":1}\n"), first.substr(0, 20), frame_line("[]")}) {
    const std::string damaged = std::string(first).append(bad).append(last);
    write_file(log.active(), damaged);
    reopen();
    const std::string place =
        "log/segments/seg-000001.ndjson: bad line at offset " + std::to_string(first.size());
    EXPECT_EQ(data(1), R"({"a":1})");
    EXPECT_THAT(problems(), ElementsAre(HasSubstr(place)));
    EXPECT_THAT(workspace.findings().text(Caller()), HasSubstr(place));
    EXPECT_EQ(errno_of([&] { save(2); }), EIO);
    EXPECT_EQ(read_file(log.active()), damaged);

    write_file(log.active(), first + last);
    save(2);
    EXPECT_EQ(workspace.findings().text(Caller()), "");
  }
}

TEST_F(LedgerTest, ATornTailInASealedSegmentIsDamage) {
  append_file(log.active(), "12\t");
  log.roll();
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("seg-000001.ndjson: bad line at offset 0")));
  EXPECT_EQ(errno_of([&] { save(2); }), EIO);
}

TEST_F(LedgerTest, AWriterNoticesDamageInWhatItHasReadAlready) {
  reopen();
  save(0);
  save(1);
  std::string bytes = read_file(log.active());
  bytes[20] = 'X';
  write_file(log.active(), bytes);
  fs::last_write_time(log.active(), fs::last_write_time(log.active()) + std::chrono::seconds(1));
  EXPECT_EQ(errno_of([&] { save(2); }), EIO);
}

TEST_F(LedgerTest, NoManifestLeadsOutsideSegments) {
  write_file(work / "secret", OutsideLog::put_line(nth_id(0)));
  for (const std::string entry : {R"("active":{"file":"../../secret"})", R"("active":{"file":"/etc/passwd"})",
                                  R"("sealed":[{"file":"a","index":".."}],"active":{"file":"b"})"}) {
    write_file(log.manifest(), "{" + entry + "}");
    reopen();
    EXPECT_EQ(errno_of([&] { data(0); }), EIO);
    EXPECT_EQ(errno_of([&] { held->require_complete(); }), EIO);
    EXPECT_EQ(errno_of([&] { save(1); }), EIO);
    EXPECT_THAT(problems(), ElementsAre(HasSubstr("which is not a file in segments/")));
  }
  log.write_manifest();
  fs::remove(log.active());
  fs::create_symlink(work / "secret", log.active());
  EXPECT_EQ(errno_of([&] { data(0); }), EIO);
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("is not a regular file")));
}

TEST_F(LedgerTest, AMissingSegmentMakesTheListingFail) {
  const fs::path sealed = log.active();
  log.roll();
  fs::remove(sealed);
  EXPECT_EQ(errno_of([&] { reopen().require_complete(); }), EIO);
}

TEST_F(LedgerTest, LinesOfOtherWritersReadAsInStorh) {
  const std::string id = nth_id(0).text();
  reopen();
  append_file(log.active(), frame_line(R"({ "data": {"x": [1]} , "id":")" + id + R"(", "op":"upsert" })"));
  EXPECT_EQ(data(0), R"({"x": [1]})");
  append_file(log.active(), frame_line(R"({"op":"put","id":")" + id + R"(","data":5})"));
  EXPECT_EQ(data(0), "[]");
  append_file(log.active(), frame_line(R"({"op":"put","id":"x","data":[]})"));
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("no valid id")));
}

TEST_F(LedgerTest, AnAppendARollAndAnUnchangedManifestCostNoReplay) {
  for (std::uint64_t number = 0; number < 30; ++number) {
    log.put(nth_id(number));
    log.roll();
  }
  reopen().catch_up();
  for (const auto& change : std::vector<std::function<void()>>{
           [&] { log.put(nth_id(30)); }, [&] { log.roll(); }, [&] { log.write_manifest(); }}) {
    change();
    os.take_count(OsCall::kRead);
    held->catch_up({.thorough = true, .all_files = true});
    EXPECT_LE(os.take_count(OsCall::kRead), 4);
  }
  EXPECT_EQ(held->ids(0).size(), 31);
}

TEST_F(LedgerTest, EachVersionHasItsOwnSecondAlsoAfterARemountAndOtherwiseTimesHoldStill) {
  Dice dice(4);
  std::map<std::uint64_t, std::string> model;
  std::map<std::pair<std::uint64_t, std::int64_t>, std::string> seen;
  reopen();
  for (int step = 0; step < 300; ++step) {
    std::map<std::uint64_t, std::int64_t> before;
    for (const auto& [number, text] : model) before[number] = second_of(number);
    const std::uint64_t number = dice.below(6);
    const std::uint64_t choice = dice.below(12);
    if (choice < 7) {
      log.put(nth_id(number), model[number] = "{\"v\":" + std::to_string(1000 + step) + "}");
      before.erase(number);
    } else if (choice < 9) {
      log.remove(nth_id(number));
      model.erase(number);
    } else if (choice == 9) {
      log.roll();
    } else if (step < 200) {
      reopen();
      before.clear();
    } else {
      log.compact();
    }
    held->catch_up();
    ASSERT_EQ(held->ids(0).size(), model.size());
    for (const auto& [each, text] : model) {
      ASSERT_EQ(data(each), text);
      ASSERT_EQ(seen.try_emplace({each, second_of(each)}, text).first->second, text) << step;
      ASSERT_TRUE(!before.contains(each) || before[each] == second_of(each)) << step;
    }
  }
}

TEST_F(LedgerTest, ASaveRollsTheSegmentAsStorhDoes) {
  for (std::uint64_t number = 0; number < 71; ++number)
    save(number == 3 ? 99 : number, 70 * OutsideLog::put_line(nth_id(0)).size());
  EXPECT_EQ(
      read_file(log.manifest()),
      R"({"nextSegment":3,"sealed":[{"file":"seg-000001.ndjson","index":"seg-000001.idx.jsonc","max":")" +
          nth_id(99).text() + R"(","min":")" + nth_id(0).text() +
          R"(","records":70,"ordered":false}],"active":{"file":"seg-000002.ndjson","max":null,"min":null,"records":0,"ordered":true}})"
          "\n");
  EXPECT_EQ(read_file(work / "log/segments/seg-000001.idx.jsonc"),
            R"({"entries":[{"id":")" + nth_id(0).text() + R"(","offset":0},{"id":")" + nth_id(64).text() +
                R"(","offset":)" + std::to_string(64 * OutsideLog::put_line(nth_id(0)).size()) + "}]}\n");
  EXPECT_EQ(read_file(work / "log/segments/seg-000002.ndjson"), OutsideLog::put_line(nth_id(70)));
}

TEST_F(LedgerTest, EventsMoveJobsOnlyFromTheRightState) {
  const auto after = [&](const std::string& op, const std::string& members = "") {
    queue_event(work / "jobs", op, nth_id(0), members);
    if (!held) reopen(Engine::kQueue);
    return data(0, 0) + " " + data(0, 1) + " " + data(0, 2);
  };
  EXPECT_EQ(after("claim"), "none none none");
  EXPECT_EQ(after("enqueue", R"(,"payload":{"n":1})"), R"({"n":1} none none)");
  const std::int64_t first = second_of(0);
  EXPECT_EQ(after("claim"), R"(none {"n":1} none)");
  EXPECT_EQ(after("requeue"), R"({"n":1} none none)");
  EXPECT_EQ(second_of(0), first);
  EXPECT_EQ(after("enqueue", R"(,"payload":{"n":2})"), R"({"n":2} none none)");
  EXPECT_GT(second_of(0), first);
  EXPECT_EQ(after("purge"), "[] none none");
  EXPECT_EQ(after("complete", R"(,"done":true)"), "none none []");
  EXPECT_EQ(after("requeue"), "none none []");
  EXPECT_EQ(after("purge"), "none none none");
  after("retry");
  EXPECT_THAT(workspace.findings().text(Caller()), HasSubstr("jobs/queue.log: bad line at offset"));
}

TEST(LedgerMemory, ARecordTakesAtMost100Bytes) {
  Dice dice(5);
  SortedById<LedgerRecord, &LedgerRecord::id> records;
  IdIndex ids;
  for (int count = 0; count < 20'000; ++count) {
    const RecordId id = nth_id(dice.below(1'000'000));
    records.insert({.id = id});
    ids.insert(id);
  }
  EXPECT_LE(records.bytes() + ids.bytes(), 100 * records.size());
}

}  // namespace
}  // namespace storhfs::test
