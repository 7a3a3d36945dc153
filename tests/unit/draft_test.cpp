#include <gmock/gmock.h>

#include <list>

#include "engine/format/record_parser.h"
#include "engine/os/file_lock.h"
#include "fusefs/drafts/draft_handle.h"
#include "tests/support/failures.h"
#include "tests/support/memory_log.h"
#include "tests/support/outside_writer.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

/// Takes whole records, and remembers what it was given.
struct NotingTarget final : DraftTarget {
  void check(const Submission& submission) override {
    parse_record(submission.bytes, nth_id(0), Dialect::kNew, {});
  }
  Saved save(const Caller& /*caller*/, const Submission& submission) override {
    if (failure) std::rethrow_exception(failure);
    auto bytes = appended_to(stored, submission);
    check({bytes ? *bytes : submission.bytes});
    stored = bytes ? *bytes : submission.bytes;
    attributes = submission.attributes;
    ++saves;
    return {{.mtime = WallTime(std::chrono::seconds(saves))}, std::move(bytes)};
  }
  std::string refuse(const Submission& submission, const Error& error) override {
    const std::string name = std::to_string(++refusals);
    rejected[name] = std::string(submission.bytes);
    last_errno = error.code();
    return name;
  }
  void withdraw(const std::string& refusal) override { rejected.erase(refusal); }
  void set_attributes(const Caller& /*caller*/, const AttributeChange& change) override {
    attributes = change;
  }
  void sync(const Caller& /*caller*/) override {}
  ContentPtr current(const Caller& /*caller*/) override {
    return std::make_shared<Content>(FileStat(), stored);
  }
  void enrol(const std::shared_ptr<Draft>& /*draft*/) override { ++enrolled; }

  std::string stored = record_text(nth_id(0));
  AttributeChange attributes;
  std::exception_ptr failure;
  std::map<std::string, std::string> rejected;
  int saves = 0;
  int refusals = 0;
  int enrolled = 0;
  int last_errno = 0;
};

class Drafting : public testing::Test {
 protected:
  using State = Draft::State;
  static constexpr std::uint64_t kBudget = 16'000;
  static constexpr std::uint64_t kLargest = 50'000;

  std::shared_ptr<Draft> make_draft() {
    return std::make_shared<Draft>(DraftServices{names, budget, os, log.log(), kLargest}, "key", target,
                                   target->current(self), FileStat());
  }
  void open(int flags) { handle = std::make_unique<DraftHandle>(draft, CallerId::of(self), flags); }
  void close() {
    handle->flush(self, LockOwner{1});
    handle.reset();
  }
  [[nodiscard]] Names rejected() const {
    Names all;
    for (const auto& [name, bytes] : target->rejected) all.push_back(bytes);
    return all;
  }

  TempDir work;
  TestOs os;
  MemoryLog log;
  Directory root = Directory::open_root(os, work.path());
  DurableTree tree{root};
  NameLocks names;
  DraftBudget budget{tree, kBudget};
  const Caller self{0, 0, ::gettid()};
  const std::string old_text = record_text(nth_id(0));
  const std::string new_text = record_text(nth_id(0), R"({"a":2})");
  std::shared_ptr<NotingTarget> target = std::make_shared<NotingTarget>();
  std::shared_ptr<Draft> draft = make_draft();
  std::unique_ptr<DraftHandle> handle;
};

TEST_F(Drafting, IsSavedOnceByTheCloseAfterAWrite) {
  open(O_WRONLY | O_TRUNC);
  handle->flush(self, LockOwner{1});
  EXPECT_EQ(draft->state(), State::kEmptied);
  handle->write(self, 0, new_text);
  EXPECT_EQ(draft->state(), State::kEdited);
  EXPECT_EQ(target->stored, old_text);
  handle->flush(self, LockOwner{1});
  close();
  EXPECT_EQ(draft->state(), State::kClean);
  EXPECT_EQ(target->stored, new_text);
  EXPECT_EQ(target->saves, 1);
  EXPECT_EQ(draft->stat().mtime, WallTime(std::chrono::seconds(1)));
}

TEST_F(Drafting, UnfinishedBytesAreRefusedOnlyByTheOpenerAndLaterWithdrawn) {
  open(O_WRONLY | O_TRUNC);
  handle->write(self, 0, new_text.substr(0, 20));
  handle->flush(Caller(0, 0, 1), LockOwner{2});
  EXPECT_EQ(draft->state(), State::kEdited);
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT([&] { handle->flush(self, LockOwner{1}); }, fails_with(EBADMSG, "the file ends"));
  EXPECT_EQ(draft->state(), State::kRefused);
  EXPECT_EQ(rejected(), Names{new_text.substr(0, 20)});
  handle->write(self, 20, new_text.substr(20));
  close();
  EXPECT_EQ(target->stored, new_text);
  EXPECT_EQ(rejected(), Names());
}

TEST_F(Drafting, WithoutPidsTheFirstCloserIsTheOpener) {
  const Caller nobody(0, 0, 0);
  handle = std::make_unique<DraftHandle>(draft, CallerId(), O_WRONLY | O_TRUNC);
  handle->flush(nobody, LockOwner{1});
  handle->write(self, 0, "{");
  handle->flush(nobody, LockOwner{2});
  EXPECT_THAT([&] { handle->flush(nobody, LockOwner{1}); }, fails_with(EBADMSG, "the file ends"));
}

TEST_F(Drafting, AFailedWriteSpoilsItUntilItIsEmptied) {
  open(O_WRONLY | O_TRUNC);
  EXPECT_THAT([&] { handle->write(self, 0, "x"); }, fails_with(EBADMSG, "expected a value"));
  EXPECT_EQ(draft->state(), State::kSpoiled);
  EXPECT_THAT([&] { handle->write(self, 1, "y"); }, fails_with(EBADMSG, "expected a value"));
  EXPECT_EQ(draft->state(), State::kStrayed);
  EXPECT_THAT([&] { handle->sync(self); }, fails_with(EBADMSG, "expected a value"));
  EXPECT_EQ(rejected(), Names{"xy"});
  handle->truncate(0);
  handle->write(self, 0, new_text);
  close();
  EXPECT_EQ(target->stored, new_text);
  EXPECT_EQ(rejected(), Names{"xy"});
}

TEST_F(Drafting, MayPassThroughBrokenStatesWhenItIsOverwritten) {
  open(O_WRONLY);
  handle->write(self, 0, "x");
  handle->write(self, 0, new_text);
  close();
  EXPECT_EQ(target->stored, new_text);
}

TEST_F(Drafting, PastTheLimitIsRefusedWithWhatItHad) {
  open(O_WRONLY);
  EXPECT_THAT([&] { handle->write(self, kLargest, "x"); }, fails_with(EFBIG, "max_record_size"));
  EXPECT_EQ(rejected(), Names{old_text});
}

TEST_F(Drafting, ABusyLockChangesNothing) {
  open(O_WRONLY | O_TRUNC);
  handle->write(self, 0, new_text);
  target->failure = std::make_exception_ptr(LockBusy(root, "lock"));
  EXPECT_THROW(handle->sync(self), LockBusy);
  EXPECT_EQ(draft->state(), State::kEdited);
  EXPECT_EQ(rejected(), Names());
  handle.reset();
  EXPECT_EQ(rejected(), Names{new_text});
  EXPECT_EQ(target->last_errno, EIO);
}

TEST_F(Drafting, AppendsGoAfterWhatIsThereAtTheSave) {
  open(O_WRONLY | O_APPEND);
  handle->write(self, 0, "// one\n");
  target->stored = new_text;
  handle->sync(self);
  handle->write(self, 0, "// two\n");
  target->stored += "// theirs\n";
  close();
  EXPECT_EQ(target->stored, new_text + "// one\n// theirs\n// two\n");
  EXPECT_EQ(draft->read({}, 0, kLargest), target->stored);
}

TEST_F(Drafting, FollowsAMoveWithItsChosenAttributes) {
  open(O_WRONLY | O_TRUNC);
  handle->write(self, 0, new_text);
  draft->set_attributes(self, {.mode = 0600});
  const auto elsewhere = std::make_shared<NotingTarget>();
  draft->follow(elsewhere);
  close();
  EXPECT_EQ(target->stored, old_text);
  EXPECT_EQ(elsewhere->stored, new_text);
  EXPECT_EQ(elsewhere->attributes.mode, 0600);
  EXPECT_EQ(elsewhere->enrolled, 1);
}

TEST_F(Drafting, AnOrphanIsKeptAndNotSaved) {
  open(O_WRONLY | O_TRUNC);
  draft->orphan("it was removed");
  handle->write(self, 0, new_text);
  EXPECT_THAT([&] { close(); }, fails_with(ESTALE, "it was removed"));
  EXPECT_EQ(target->stored, old_text);
  EXPECT_EQ(rejected(), Names{new_text});
}

TEST_F(Drafting, ALockRenewsOnlyADraftThatHasNothingToLose) {
  open(O_RDWR);
  draft->orphan("it was replaced");
  target->stored = new_text;
  handle->after_lock(self);
  EXPECT_EQ(handle->read(0, kLargest), new_text);
  handle->write(self, new_text.size(), "// mine");
  target->stored = old_text;
  handle->after_lock(self);
  handle->before_unlock(self);
  EXPECT_EQ(target->stored, new_text + "// mine");
}

TEST_F(Drafting, SpillsWhatTheBudgetCannotHold) {
  const std::string text = new_text + std::string(800, ' ');
  std::list<DraftHandle> many;
  for (int count = 0; count < 40; ++count)
    many.emplace_back(make_draft(), CallerId::of(self), O_RDWR | O_TRUNC).write(self, 0, text);
  EXPECT_THAT(budget.used(), testing::AllOf(testing::Le(kBudget), testing::Gt(kBudget / 2)));
  many.front().write(self, text.size(), std::string(kBudget, ' '));
  EXPECT_EQ(many.front().read(0, kLargest), text + std::string(kBudget, ' '));
  for (DraftHandle& each : many) each.sync(self);
  EXPECT_EQ(target->stored, text);
  many.clear();
  EXPECT_EQ(budget.used(), 0);
  EXPECT_EQ(list_names(work / ".storhfs/drafts"), Names());
}

}  // namespace
}  // namespace storhfs::test
