#include "tests/support/failures.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_writer.h"
#include "tests/support/write_path.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Pipeline : public testing::Test {
 protected:
  Pipeline() { make_indexed_pages(work.path(), 3); }
  void TearDown() override { EXPECT_THAT(store_problems(work.path(), "pages", false), testing::IsEmpty()); }

  static Saved save(WritePath& mount, std::uint64_t number, const std::string& bytes) {
    return mount.saves.pipeline.save(Caller(), nth_id(number), {bytes});
  }
  static void remove(WritePath& mount, std::uint64_t number) {
    mount.saves.removals.remove(Caller(), nth_id(number), {}, [](const Content&) {});
  }
  static void read(WritePath& mount, const Caller& reader, std::uint64_t number) {
    mount.saves.target(nth_id(number))
        ->was_read(CallerId::of(reader), {}, mount.saves.pipeline.current(nth_id(number)));
  }
  /// As the application would.
  void put(std::uint64_t number, const std::string& bytes) {
    commit_one(*application.saves.writer.current(), Caller(), {nth_id(number), Put{bytes}});
  }
  [[nodiscard]] std::string stored(std::uint64_t number) const {
    return fs::exists(pages.path_of(nth_id(number))) ? read_file(pages.path_of(nth_id(number))) : "";
  }
  static std::string last_rejected(WritePath& mount) {
    const Names names = mount.refusals.names(Caller());
    return names.empty() ? "" : mount.refusals.open(Caller(), names.back())->read_all();
  }

  TempDir work;
  OutsideWriter pages{work / "pages"};
  WritePath application{work.path(), "pages"};
  WritePath strict{work.path(), "pages", {.max_record_size = 1000}};
  WritePath batch{work.path(), "pages", {.commit = CommitMode::kBatch}};
};

TEST_F(Pipeline, ASaveSaysWhatItLeft) {
  const Saved saved = save(strict, 0, "\xef\xbb\xbf" + page_text(0, 1));
  EXPECT_EQ(stored(0), page_text(0, 1));
  EXPECT_TRUE(saved.stat.same_version(stat_path(pages.path_of(nth_id(0)))));
}

TEST_F(Pipeline, EachRefusalHasItsErrnoAndReason) {
  const std::string clash = record_text(nth_id(0), R"({"slug":"page-1"})");
  for (WritePath* mount : {&strict, &batch}) {
    EXPECT_THAT([&] { save(*mount, 0, "{x"); }, fails_with(EBADMSG, "1:2: expected a key in double quotes"));
    EXPECT_THAT([&] { save(*mount, 0, page_text(1)); }, fails_with(EBADMSG, "but the file's name says"));
    EXPECT_THAT([&] { save(*mount, 0, clash); }, fails_with(EBADMSG, "\"slug\" must be unique"));
    EXPECT_THAT([&] { mount->saves.pipeline.save(Caller(), std::nullopt, {R"({"engine":"log"})"}); },
                fails_with(EBADMSG, "the engine cannot change from doc to log"));
  }
  EXPECT_THAT([&] { save(strict, 0, page_text(0) + std::string(1000, ' ')); },
              fails_with(EFBIG, "max_record_size"));
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(Pipeline, ABusyLockIsNoRefusalAndABrokenSaveDoesNotWaitForIt) {
  const LockPtr lock = application.saves.writer.lock(Caller());
  const Caller self;
  const CallerWithPatience impatient(self, {});
  EXPECT_THROW(strict.saves.pipeline.save(impatient, nth_id(0), {page_text(0, 1)}), LockBusy);
  EXPECT_THAT([&] { strict.saves.pipeline.save(impatient, nth_id(0), {"{x"}); },
              fails_with(EBADMSG, "expected a key"));
}

TEST_F(Pipeline, AWriteJustAfterASaveWasJudgedIsMergedOrRefusesIt) {
  const Caller editor(::geteuid(), ::getegid(), ::gettid());
  const auto text = [](int ours, int theirs) {
    return record_text(nth_id(0), fmt::format(R"({{"ours":{},"theirs":{}}})", ours, theirs));
  };
  for (WritePath* mount : {&strict, &batch}) {
    const auto save_against = [&](const std::string& edit, const std::string& write) {
      read(*mount, editor, 0);
      mount->os.stop_at(Point::kSaveJudged, [&] { put(0, write); });
      mount->saves.pipeline.save(editor, nth_id(0), {.bytes = edit, .submitter = CallerId::of(editor)});
      mount->saves.sync_saves(editor);
    };
    put(0, text(0, 0));
    save_against(text(1, 0), text(0, 1));
    EXPECT_EQ(stored(0), text(1, 1));
    EXPECT_THAT([&] { save_against(text(2, 1), text(3, 1)); }, fails_with(EBADMSG, "ours"));
    EXPECT_EQ(stored(0), text(3, 1));
  }
}

TEST_F(Pipeline, ABatchedSaveLandsWithTheTimeThatItShowed) {
  const Saved saved = save(batch, 0, page_text(0, 1));
  EXPECT_EQ(stored(0), page_text(0));
  batch.pass_time(std::chrono::milliseconds(200));
  EXPECT_EQ(stored(0), page_text(0, 1));
  EXPECT_EQ(stat_path(pages.path_of(nth_id(0))).mtime, saved.stat.mtime);
}

TEST_F(Pipeline, ALaterWriteOvertakesABatchedSaveWhoseBytesAreKept) {
  save(batch, 0, page_text(0, 1));
  put(0, page_text(0, 2));
  batch.saves.sync_saves(Caller());
  EXPECT_EQ(stored(0), page_text(0, 2));
  EXPECT_EQ(last_rejected(batch), page_text(0, 1));
  EXPECT_THAT(batch.refusals.errors_text(Caller()),
              HasSubstr("changed by someone else before the batch was written"));
}

TEST_F(Pipeline, ABatchedSaveThatNothingReplacedFailsTheNextFsync) {
  save(batch, 0, page_text(0, 1));
  fs::last_write_time(pages.path_of(nth_id(0)), fs::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_THAT([&] { batch.saves.sync_saves(Caller()); }, fails_with(ESTALE, "changed by someone else"));
  EXPECT_EQ(last_rejected(batch), page_text(0, 1));
}

TEST_F(Pipeline, ARemovalWaitsForItsDelayAndTakesOnlyItsVersion) {
  for (std::uint64_t number = 0; number < 3; ++number) remove(strict, number);
  EXPECT_THAT([&] { remove(strict, 0); }, fails_with(ENOENT, "is gone"));
  put(1, page_text(1, 1));
  put(2, page_text(2));
  strict.pass_time(std::chrono::milliseconds(900));
  EXPECT_EQ(stored(0), page_text(0));
  strict.pass_time(std::chrono::milliseconds(300));
  EXPECT_EQ(stored(0) + stored(1) + stored(2), page_text(1, 1) + page_text(2));
  EXPECT_TRUE(strict.saves.overlay.empty());
}

TEST_F(Pipeline, ASaveTakesAUniqueValueFromAPendingRemoval) {
  remove(batch, 1);
  remove(batch, 2);
  save(batch, 9, record_text(nth_id(9), R"({"slug":"page-1"})"));
  EXPECT_EQ(stored(1), "");
  EXPECT_EQ(stored(2), page_text(2));
}

TEST_F(Pipeline, APutBackChangesNothingHoweverLateItComes) {
  SavePipeline& pipeline = strict.saves.pipeline;
  const Caller tool(0, 0, ::gettid());
  read(strict, tool, 0);
  pipeline.refuse(nth_id(0), {.bytes = "{x", .submitter = CallerId::of(tool)}, Error(EBADMSG, "broken"));
  put(0, page_text(0, 1));
  strict.pass_time(std::chrono::seconds(10));
  const std::string old = page_text(0);
  pipeline.save(tool, nth_id(0), {.bytes = old, .submitter = CallerId::of(tool)});
  EXPECT_EQ(stored(0), page_text(0, 1));
}

TEST_F(Pipeline, TimeDoesNotMakeAFilterARestore) {
  const Caller tool(0, 0, ::gettid());
  read(strict, tool, 0);
  const std::string same = page_text(0);
  put(0, page_text(0, 1));
  strict.pass_time(std::chrono::seconds(10));
  EXPECT_THAT(
      [&] { strict.saves.pipeline.save(tool, nth_id(0), {.bytes = same, .submitter = CallerId::of(tool)}); },
      fails_with(EBADMSG, "changes nothing of its own"));
  EXPECT_EQ(stored(0), page_text(0, 1));
}

TEST_F(Pipeline, ABatchedSaveThatWasDroppedCanBeMadeAgain) {
  SavePipeline& pipeline = batch.saves.pipeline;
  const Caller tool(0, 0, ::gettid());
  read(batch, tool, 0);
  const std::string edited = page_text(0, 1);
  const Submission submission{.bytes = edited, .submitter = CallerId::of(tool)};
  pipeline.save(tool, nth_id(0), submission);
  put(0, page_text(0, 2));
  batch.saves.flusher.flush_all(tool);
  ASSERT_EQ(last_rejected(batch), edited);
  try {
    pipeline.save(tool, nth_id(0), submission);
    ADD_FAILURE() << "the writer was not told of the conflict";
  } catch (const SaveRefused& refused) {
    pipeline.refuse(nth_id(0), submission, refused);
  }
  pipeline.save(tool, nth_id(0), submission);
  batch.saves.flusher.flush_all(tool);
  EXPECT_EQ(stored(0), edited);
}

TEST_F(Pipeline, ACommitSaysWhatBecameOfEachMutation) {
  const auto writer = strict.saves.writer.current();
  const auto version = [&](std::uint64_t number) { return Version::of(writer->read(nth_id(number))); };
  const auto before = version(0);
  const std::vector<Mutation> mutations = {{nth_id(0), Put{page_text(0, 1)}, Expected::exactly(before)},
                                           {nth_id(1), Put{page_text(1)}},
                                           {nth_id(2), Remove{}, Expected::exactly(before)},
                                           {nth_id(3), Put{"{}"}},
                                           {nth_id(4), Put{page_text(4)}, Expected::any_version()}};
  const auto outcomes = writer->commit(Caller(), mutations);
  EXPECT_EQ(std::get<Applied>(outcomes[0]).before, before);
  EXPECT_EQ(std::get<Applied>(outcomes[0]).after, version(0));
  EXPECT_EQ(std::get<Unchanged>(outcomes[1]).stored, version(1));
  EXPECT_EQ(std::get<Conflict>(outcomes[2]).stored, version(2));
  EXPECT_THAT([&] { require_success(outcomes[3]); }, fails_with(EBADMSG, "\"id\" is missing"));
  EXPECT_THAT([&] { require_success(outcomes[4]); }, fails_with(EBUSY, "someone else has changed"));
  EXPECT_EQ(stored(2) + stored(3) + stored(4), page_text(2));
}

TEST_F(Pipeline, AWriterForAnEarlierEngineChangesNothing) {
  fs::create_directory(work / "new");
  WritePath mount(work.path(), "new");
  const auto documents = mount.saves.writer.current();
  mount.saves.writer.describe(Caller(), {Engine::kLog, {}}, {});
  EXPECT_THAT([&] { commit_one(*documents, Caller(), {nth_id(0), Put{page_text(0)}}); },
              fails_with(EBUSY, "new is no doc collection any more"));
  EXPECT_FALSE(fs::exists(work / "new/data"));
}

}  // namespace
}  // namespace storhfs::test
