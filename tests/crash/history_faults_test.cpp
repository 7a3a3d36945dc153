// A failure, and a crash, at every OS call of a recorded change: the history has it exactly if the store
// does.
#include <gmock/gmock.h>

#include "engine/history/chapter_writer.h"
#include "engine/store/workspace.h"
#include "tests/support/crash_os.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/process.h"
#include "tests/support/recorded_store.h"

namespace storhfs::test {
namespace {

struct RecordedChange {
  std::string name;
  Site site;
  decltype(Mutation::action) action;
  /// Whether the history has a chapter already.
  bool has_earlier_entry = true;
};

std::ostream& operator<<(std::ostream& out, const RecordedChange& change) { return out << change.name; }

std::vector<RecordedChange> recorded_changes() {
  const Put edit{record_text(nth_id(0), R"({"a":2,"b":1})")};
  const Site documents{Engine::kDocuments, "c"};
  const Site log{Engine::kLog, "c"};
  const Site pending{Engine::kQueue, "c", "pending"};
  return {{"FirstEdit", documents, edit, false},
          {"Edit", documents, edit},
          {"Delete", documents, Remove{}},
          {"LogEdit", log, edit},
          {"LogDelete", log, Remove{}},
          {"JobEdit", pending, edit},
          {"Claim", pending, MoveToState{"processing"}}};
}

class HistoryFault : public testing::TestWithParam<RecordedChange> {
 protected:
  static constexpr std::string_view kOldData = R"({"a":1,"b":1})";

  HistoryFault() {
    const fs::path collection = work / "start/c";
    if (GetParam().site.engine == Engine::kDocuments)
      OutsideWriter(collection).put(nth_id(0), record_text(nth_id(0), kOldData));
    if (GetParam().site.engine == Engine::kLog) OutsideLog(collection).put(nth_id(0), kOldData);
    if (GetParam().site.engine == Engine::kQueue)
      queue_event(collection, "enqueue", nth_id(0), R"(,"payload":)" + std::string(kOldData));
    if (GetParam().has_earlier_entry)
      RecordedStore(quick, work / "start")
          .commit(GetParam().site.path(), {nth_id(1), Put{record_text(nth_id(1))}});
  }

  fs::path fresh_store() {
    fs::remove_all(work / "store");
    fs::copy(work / "start", work / "store", fs::copy_options::recursive);
    return work / "store";
  }
  static void change(RecordedStore& store) {
    store.commit(GetParam().site.path(), {nth_id(0), GetParam().action});
  }

  static bool has_change(RecordedStore& store) {
    const auto image = stored_image(store.workspace, "c", nth_id(0));
    return !image || image->state == "processing" || image->bytes.find(R"("a":2)") != std::string::npos;
  }
  static std::size_t entries_of_change(RecordedStore& store) {
    const auto entries = store.entries();
    EXPECT_EQ(std::ranges::count(entries, std::optional(nth_id(1)), &HistoryEntry::id),
              GetParam().has_earlier_entry ? 1 : 0);
    return static_cast<std::size_t>(std::ranges::count(entries, std::optional(nth_id(0)), &HistoryEntry::id));
  }

  std::set<DiskImage> crash_images() {
    const fs::path root = fresh_store();
    CrashOs os(root);
    Dice dice(7);
    std::set<DiskImage> images;
    RecordedStore store(os, root);
    os.before_call = [&](OsCall what, int /*fd*/) {
      if (what >= OsCall::kWrite) images.merge(os.crash_images(dice));
      return 0;
    };
    change(store);
    os.before_call = nullptr;
    images.merge(os.crash_images(dice));
    return images;
  }
  fs::path store_from(const DiskImage& image) {
    fs::remove_all(work / "cut");
    write_image(image, work / "cut");
    return work / "cut";
  }

  TempDir work;
  UnsyncedOs quick;
};

INSTANTIATE_TEST_SUITE_P(Promise, HistoryFault, testing::ValuesIn(recorded_changes()),
                         testing::PrintToStringParamName());

TEST_P(HistoryFault, AfterACrashEverythingCanBeUndoneAndNothingElse) {
  std::set<std::size_t> outcomes;
  for (const DiskImage& image : crash_images()) {
    RecordedStore store(quick, store_from(image));
    const std::size_t expected = has_change(store) ? 1 : 0;
    outcomes.insert(expected);
    ASSERT_EQ(entries_of_change(store), expected) << testing::PrintToString(image);
    // The verdict that a mount gives must outlast whatever becomes of the record.
    ChapterWriter::recover(store.workspace.history(), "c");
    fs::remove_all(work / "cut/c");
    ASSERT_EQ(entries_of_change(store), expected) << testing::PrintToString(image);
  }
  EXPECT_THAT(outcomes, testing::ElementsAre(0, 1));
}

class DocumentHistoryFault : public HistoryFault {};
INSTANTIATE_TEST_SUITE_P(Promise, DocumentHistoryFault,
                         testing::Values(recorded_changes()[1], recorded_changes()[2]),
                         testing::PrintToStringParamName());

TEST_P(DocumentHistoryFault, TheApplicationMayWriteBeforeTheNextStart) {
  for (const DiskImage& image : crash_images()) {
    RecordedStore store(quick, store_from(image));
    const std::size_t expected = has_change(store) ? 1 : 0;
    const OutsideWriter application(work / "cut/c");
    if (const fs::path record = application.path_of(nth_id(0)); fs::exists(record)) {
      std::string bytes = read_file(record);
      application.put(nth_id(0), bytes.replace(bytes.find(R"("b":1)"), 5, R"("b":7)"));
    }
    ASSERT_EQ(entries_of_change(store), expected) << testing::PrintToString(image);
  }
}

TEST_P(HistoryFault, AfterAFailureAtAnyCallNoChangeLacksItsEntry) {
  for (int failing = 0;; ++failing) {
    TestOs os;
    RecordedStore store(os, fresh_store());
    int calls = 0;
    os.before_call = [&](OsCall /*what*/, int /*fd*/) {
      const int call = calls++;
      return call == failing || (call > failing && failing % 2 == 1) ? ENOSPC : 0;
    };
    const int error = errno_of([&] { change(store); });
    os.before_call = nullptr;
    if (calls <= failing) break;
    ASSERT_TRUE(error != 0 || has_change(store)) << "at call " << failing;
    RecordedStore reopened(quick, work / "store");
    ASSERT_EQ(entries_of_change(reopened), has_change(reopened) ? 1 : 0) << "at call " << failing;
  }
}

}  // namespace
}  // namespace storhfs::test
