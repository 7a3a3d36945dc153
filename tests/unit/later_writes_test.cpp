#include <gmock/gmock.h>

#include "engine/bulk/import/importer.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/write_path.h"

namespace storhfs::test {
namespace {

/// An import into `notes` on the store itself. It has begun, and waits for its rows.
class WaitingImport {
 public:
  explicit WaitingImport(const fs::path& store) : root_(Directory::open_root(os, store)) {
    importer_.step(Caller());
  }

  static std::string row(std::uint64_t number) { return record_text(nth_id(number), R"({"imported":1})"); }

  /// Imports a row for each number, and returns the numbers of those that gave way.
  std::vector<std::uint64_t> finish(const std::vector<std::uint64_t>& numbers) {
    for (const std::uint64_t number : numbers) importer_.add_text(row(number));
    importer_.end_text();
    while (!importer_.is_done()) importer_.step(Caller());
    std::vector<std::uint64_t> gave_way;
    gave_way.reserve(kept_lines_.size());
    for (const std::uint64_t line : kept_lines_) gave_way.push_back(numbers.at(line - 1));
    return gave_way;
  }

  TestOs os;

 private:
  Directory root_;
  Workspace workspace_{root_};
  BulkTarget target_{workspace_, UINT32_MAX};
  Destination destination_{target_, "notes", std::nullopt, Operation::start(os.wall_time(), 0, "import"),
                           [](const Site&) {}};
  std::vector<std::uint64_t> kept_lines_;
  Importer importer_{destination_, {.warn = {}, .kept = [this](std::uint64_t line, const RecordId&) {
                                      kept_lines_.push_back(line);
                                    }}};
};

class DuringAnImport : public testing::Test {
 protected:
  static void save(WritePath& mount, std::uint64_t number, std::string_view data = R"({"a":1})") {
    mount.saves.pipeline.save(Caller(), nth_id(number), {record_text(nth_id(number), data)});
  }
  static void remove(WritePath& mount, std::uint64_t number) {
    mount.saves.removals.remove(Caller(), nth_id(number), {}, [](const Content&) {});
  }
  static void flush(WritePath& mount) { mount.saves.flusher.flush_all(Caller()); }
  [[nodiscard]] std::string stored(std::uint64_t number) const {
    const ContentPtr content = WritePath(work.path(), "notes").saves.writer.current()->read(nth_id(number));
    return content ? content->read_all() : "";
  }

  TempDir work;
};

TEST_F(DuringAnImport, AWriteThatWasPrestagedBeforeItBeganStands) {
  OutsideWriter(work / "notes").fill(20);
  WritePath other(work.path(), "notes");
  BulkTarget target(other.workspace, UINT32_MAX);
  BulkWriter batch(target, "notes");
  for (std::uint64_t number = 0; number < 19; ++number)
    batch.add({nth_id(number), Put{record_text(nth_id(number), R"({"a":2})")}});
  std::unique_ptr<WaitingImport> import;
  other.os.stop_at(Point::kBatchPrestaged, [&] { import = std::make_unique<WaitingImport>(work.path()); });
  ASSERT_THAT(batch.commit(Caller()), testing::SizeIs(19));

  ASSERT_NE(import, nullptr);
  EXPECT_THAT(import->finish({0, 19}), testing::ElementsAre(0));
  EXPECT_EQ(stored(0), record_text(nth_id(0), R"({"a":2})"));
  EXPECT_EQ(stored(19), WaitingImport::row(19));
}

TEST_F(DuringAnImport, ACompactionIsNoWrite) {
  OutsideLog log(work / "notes");
  for (const std::uint64_t number : {3U, 2U, 1U, 0U, 1U}) log.put(nth_id(number));
  log.remove(nth_id(3));
  WaitingImport import(work.path());
  import.os.stop_at(Point::kBatchPrestaged, [&] {
    log.put(nth_id(2), R"({"a":2})");
    log.compact();
  });
  EXPECT_THAT(import.finish({0, 1, 2, 3}), testing::ElementsAre(2));
  EXPECT_EQ(stored(0) + stored(1) + stored(3),
            WaitingImport::row(0) + WaitingImport::row(1) + WaitingImport::row(3));
}

TEST_F(DuringAnImport, ADocumentThatAMountMakesAndRemovesStaysAway) {
  WritePath mount(work.path(), "notes");
  fs::create_directory(work / "notes");
  save(mount, 0);
  remove(mount, 0);
  flush(mount);
  WaitingImport import(work.path());
  save(mount, 1);
  remove(mount, 1);
  flush(mount);
  EXPECT_THAT(import.finish({0, 1, 2}), testing::ElementsAre(1));
  EXPECT_EQ(stored(0) + stored(1), WaitingImport::row(0));
}

TEST_F(DuringAnImport, ARecordThatTheApplicationAddsToALogAndDeletesStaysAway) {
  OutsideLog log(work / "notes");
  log.put(nth_id(0));
  log.remove(nth_id(0));
  WaitingImport import(work.path());
  import.os.stop_at(Point::kBatchPrestaged, [&] {
    for (const std::uint64_t number : {1U, 2U}) {
      log.put(nth_id(number));
      log.remove(nth_id(number));
      log.roll();
    }
  });
  EXPECT_THAT(import.finish({0, 1, 2, 3}), testing::ElementsAre(1, 2));
  EXPECT_EQ(stored(0) + stored(1) + stored(2), WaitingImport::row(0));
}

TEST_F(DuringAnImport, ARecordThatComesAndGoesInALogThatIsNewStaysAway) {
  WaitingImport import(work.path());
  const OutsideLog log(work / "notes");
  log.put(nth_id(0));
  log.remove(nth_id(0));
  EXPECT_THAT(import.finish({0, 1}), testing::ElementsAre(0));
}

TEST_F(DuringAnImport, AJobThatComesAndIsFinishedDoesNotRunAgain) {
  queue_event(work / "notes", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
  WaitingImport import(work.path());
  queue_event(work / "notes", "enqueue", nth_id(1), R"(,"payload":{"a":1})");
  queue_event(work / "notes", "claim", nth_id(1));
  queue_event(work / "notes", "complete", nth_id(1), R"(,"done":false)");
  EXPECT_THAT(import.finish({0, 1, 2}), testing::ElementsAre(1));
}

TEST_F(DuringAnImport, OnlyARemovalThatWasPendingBeforeIsNoLaterOne) {
  const OutsideLog log(work / "notes");
  log.put(nth_id(0));
  log.put(nth_id(1));
  WritePath mount(work.path(), "notes");
  remove(mount, 0);
  remove(mount, 1);
  WaitingImport import(work.path());
  flush(mount);
  log.put(nth_id(1));
  log.remove(nth_id(1));
  EXPECT_THAT(import.finish({0, 1}), testing::ElementsAre(1));
}

TEST_F(DuringAnImport, WhatAMountWouldHoldBackStands) {
  OutsideWriter(work / "notes").fill(4);
  WritePath mount(work.path(), "notes", {.commit = CommitMode::kBatch});
  remove(mount, 0);
  WaitingImport import(work.path());
  remove(mount, 1);
  save(mount, 2, R"({"a":2})");
  EXPECT_THAT(import.finish({0, 1, 2, 3}), testing::ElementsAre(1, 2));
  flush(mount);
  EXPECT_EQ(stored(0) + stored(1) + stored(2), WaitingImport::row(0) + record_text(nth_id(2), R"({"a":2})"));
}

TEST_F(DuringAnImport, OnlyItsCollectionLosesItsDelaysAndOnlyUntilItEnds) {
  OutsideWriter(work / "notes").fill(1);
  OutsideWriter(work / "pages").fill(1);
  WritePath notes(work.path(), "notes");
  WritePath pages(work.path(), "pages");
  {
    const WaitingImport import(work.path());
    remove(pages, 0);
  }
  remove(notes, 0);
  EXPECT_FALSE(pages.saves.overlay.empty());
  EXPECT_FALSE(notes.saves.overlay.empty());
}

}  // namespace
}  // namespace storhfs::test
