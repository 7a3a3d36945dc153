#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/history/chapter_writer.h"
#include "engine/history/erasure.h"
#include "engine/history/expiry.h"
#include "tests/support/each_engine.h"
#include "tests/support/recorded_store.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class CountingUnsyncedOs final : public TestOs {
 public:
  long call(OsCall what, int fd, FunctionRef<long()> syscall) override {
    return what == OsCall::kSync ? 0 : TestOs::call(what, fd, syscall);
  }
};

class StoredHistory : public testing::Test {
 protected:
  void put(std::uint64_t number, std::uint64_t value, const std::string& collection = "notes") {
    store.commit(collection, {nth_id(number), Put{note_text(number, value)}});
  }
  /// The bytes that each entry left, as a new process finds them.
  Names afters() {
    RecordedStore reopened(os, work.path());
    Names bytes;
    for (const HistoryEntry& entry : reopened.entries())
      bytes.push_back(entry.after ? entry.after->bytes : "");
    problems = {reopened.problems.begin(), reopened.problems.end()};
    return bytes;
  }
  [[nodiscard]] std::uint64_t size_on_disk() const {
    std::uint64_t size = 0;
    for (const fs::path& chapter : chapter_files(work.path())) size += fs::file_size(chapter);
    return size;
  }

  TempDir work;
  OutsideWriter notes{work / "notes"};
  OutsideWriter others{work / "others"};
  CountingUnsyncedOs os;
  RecordedStore store{os, work.path()};
  Names problems;
};

TEST_F(StoredHistory, AnEntryHasWhoChangedWhat) {
  notes.put(nth_id(0), note_text(0));
  fs::permissions(notes.path_of(nth_id(0)), fs::perms(0640));
  put(0, 1);
  put(0, 1);
  store.commit(
      "notes",
      {nth_id(0), Remove{}, Expected::anything(), {Operation::start({}, ::geteuid(), "storhfs import")}});
  const auto entries = store.entries();
  ASSERT_THAT(entries, SizeIs(2));
  EXPECT_EQ(entries[0].kind, ChangeKind::kUpdate);
  EXPECT_EQ(entries[0].before.value_or(RecordImage()).bytes, note_text(0));
  EXPECT_EQ(entries[0].after.value_or(RecordImage()).bytes, note_text(0, 1));
  EXPECT_EQ(entries[1].kind, ChangeKind::kDelete);
  EXPECT_EQ(entries[1].before.value_or(RecordImage()).owner.mode, 0640);
  EXPECT_EQ(entries[1].provenance.operation->command, "storhfs import");
  EXPECT_EQ(entries[1].provenance.operation->user, ::geteuid());
  EXPECT_LT(entries[0].time, entries[1].time);
}

TEST_F(StoredHistory, DamageToAnyByteCostsAtMostItsCommitAndStopsNoSave) {
  for (std::uint64_t value = 1; value <= 3; ++value) put(0, value);
  const fs::path chapter = chapter_files(work.path()).at(0);
  const std::string whole = read_file(chapter);
  const std::size_t header = whole.find("notes") + 5;
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x11);
    fs::remove_all(chapter.parent_path());
    write_file(chapter, damaged);
    notes.put(nth_id(0), note_text(0, 3));
    RecordedStore(os, work.path()).commit("notes", {nth_id(0), Put{note_text(0, 4)}});
    const Names found = afters();
    ASSERT_THAT(found,
                testing::IsSubsetOf({note_text(0, 1), note_text(0, 2), note_text(0, 3), note_text(0, 4)}));
    ASSERT_GE(found.size(), at < header ? 1 : 3) << at;
    ASSERT_EQ(found.back(), note_text(0, 4));
    ASSERT_TRUE(found.size() == 4 || !problems.empty()) << "a loss at " << at << " is not reported";
  }
}

TEST_F(StoredHistory, AChapterOfALaterFormatIsNamedAndLeftAlone) {
  put(0, 1);
  const fs::path chapter = chapter_files(work.path()).at(0);
  write_file(chapter, "storhfs-history 2\n" + std::string(9000, 'x'));
  store.workspace.history().follow({.size = 4096});
  put(0, 2);
  EXPECT_THAT(afters(), ElementsAre(note_text(0, 2)));
  EXPECT_THAT(problems, ElementsAre(HasSubstr("is from a later release")));
  EXPECT_EQ(fs::file_size(chapter), 9018);
}

TEST_F(StoredHistory, WhenItIsFullTheLargestCollectionLosesItsOldest) {
  constexpr std::uint64_t kSize = 32'000;
  store.workspace.history().follow({.size = kSize});
  put(1, 1, "others");
  for (std::uint64_t value = 0; value < 400; ++value) {
    put(0, value);
    ASSERT_LT(size_on_disk(), kSize * 5 / 4);
  }
  const Names kept = afters();
  ASSERT_GT(kept.size(), 30);
  EXPECT_EQ(kept[0], note_text(1, 1));
  for (std::size_t number = 1; number < kept.size(); ++number)
    EXPECT_EQ(kept[number], note_text(0, 400 - kept.size() + number));
  EXPECT_THAT(problems, IsEmpty());
}

TEST_F(StoredHistory, OneHugeSavePushesOutNoOtherCollectionAndItsLossIsKnown) {
  store.workspace.history().follow({.size = 8000});
  put(1, 1, "others");
  store.commit("notes", {nth_id(0), Put{note_text(0) + std::string(9000, ' ')}});
  const auto both = store.entries();
  ASSERT_THAT(both, SizeIs(2));
  put(1, 2, "others");
  trim_history(store.workspace.history());
  EXPECT_THAT(afters(), ElementsAre(note_text(1, 1), note_text(1, 2)));
  HistoryReader reader(store.workspace.history());
  reader.include_at_and_below("");
  EXPECT_EQ(reader.horizon(), both[1].time);
  EXPECT_EQ(reader.horizon("notes"), both[1].time);
  EXPECT_EQ(reader.horizon("others"), WallTime());
}

TEST_F(StoredHistory, ASearchOfClosedChaptersReadsOnlyTheirIndexes) {
  store.workspace.history().follow({.size = 16U << 20U});
  const std::string large =
      record_text(nth_id(1), fmt::format(R"({{"a":"{}"}})", std::string(1U << 20U, 'x')));
  for (int count = 0; count < 4; ++count)
    store.commit("notes", {nth_id(1), Put{large + std::string(static_cast<std::size_t>(count), ' ')}});
  put(0, 1);
  HistoryReader reader(store.workspace.history());
  reader.include("notes");
  os.take_count(OsCall::kRead);
  EXPECT_THAT(reader.newest([](const EntryHead&, const std::string&) { return true; }), SizeIs(5));
  EXPECT_LE(os.take_count(OsCall::kRead), 6 * reader.sources().size());
  EXPECT_GT(reader.sources().size(), 2);
}

TEST_F(StoredHistory, AWriterNeverWaitsForAChapter) {
  put(0, 1);
  const LockPtr held =
      try_lock_chapter(store.root, chapter_files(work.path()).at(0).lexically_relative(work.path()));
  ASSERT_NE(held, nullptr);
  put(0, 2);
  EXPECT_THAT(afters(), ElementsAre(note_text(0, 1), note_text(0, 2)));
}

TEST_F(StoredHistory, ErasingLeavesTheOtherRecordsAndTheirWriterGoesOn) {
  put(0, 1);
  put(1, 1);
  const fs::path chapter = chapter_files(work.path()).at(0);
  EXPECT_EQ(erase_from_chapter(Caller(), store.workspace.history(), chapter.lexically_relative(work.path()),
                               [](const HistoryEntry& entry) { return entry.id == nth_id(0); }),
            1);
  EXPECT_THAT(read_file(chapter), testing::Not(HasSubstr(nth_id(0).text())));
  put(1, 2);
  EXPECT_THAT(afters(), ElementsAre(note_text(1, 1), note_text(1, 2)));
}

}  // namespace
}  // namespace storhfs::test
