#include "engine/bulk/bulk_writer.h"

#include <thread>

#include "engine/format/layout.h"
#include "engine/os/thread.h"

namespace storhfs {
namespace {

/// Once a batch is confirmed it cannot be tried again, so a signal must not fail it.
class Uninterrupted final : public ProxyCaller {
 public:
  explicit Uninterrupted(const Caller& caller) : ProxyCaller(&caller) {}
  [[nodiscard]] bool interrupted() const override { return false; }
};

}  // namespace

Site BulkWriter::site() const { return writer_.last_site().value_or(Site::of_plain(path())); }

bool BulkWriter::has_room() const {
  using namespace bulk_limits;
  // Each commit that edits a pending job writes the jobs behind it again, so many would fill the disk.
  if (edits_pending_jobs_) return bytes_ < kLargestBatch * kBytesPerRecord;
  return size_ < (pacer_ != nullptr ? pacer_->batch_size() : kLargestBatch);
}

void BulkWriter::add(Mutation mutation, std::size_t old_bytes) {
  ahead_.reset();
  if (batch_.empty()) engine_ = writer_.find_current();
  const auto* put = std::get_if<Put>(&mutation.action);
  const std::size_t bytes = std::max(old_bytes, put != nullptr ? put->bytes.size() : 0);
  bytes_ += bytes;
  size_ += 1 + (bytes / bulk_limits::kBytesPerRecord);
  if (put != nullptr && engine_ && engine_->site().state == layout::kJobStates.front() &&
      !edits_pending_jobs_)
    edits_pending_jobs_ = engine_->stat(mutation.id).has_value();
  ids_.push_back(mutation.id);
  batch_.push_back(std::move(mutation));
}

BulkWriter::Outcomes BulkWriter::commit_confirmed(const Hooks& hooks,
                                                  FunctionRef<std::vector<Outcome>()> commit) {
  Outcomes outcomes;
  for (std::size_t number = 0; number < batch_.size(); ++number) {
    std::optional<Mutation> mutation = std::move(batch_[number]);
    if (hooks.confirm) hooks.confirm(mutation);
    if (!mutation) continue;
    outcomes.push_back({mutation->id, number, {}});
    batch_[outcomes.size() - 1] = std::move(*mutation);
  }
  batch_.resize(outcomes.size());
  if (outcomes.empty()) return {};

  try {
    std::vector<Outcome> committed = commit();
    for (std::size_t number = 0; number < outcomes.size(); ++number)
      outcomes[number].outcome = std::move(committed[number]);
  } catch (const Error&) {
    for (Done& done : outcomes) done.outcome = Refused{std::current_exception()};
  }
  if (hooks.finish) hooks.finish(outcomes);
  return outcomes;
}

/// A removal that is pending gives way only to a change that is made.
std::vector<Outcome> BulkWriter::commit_over_removals(const Caller& holder, AfterRefusal after_refusal) {
  std::vector<std::size_t> removed;
  for (std::size_t number = 0; target_ != nullptr && number < batch_.size(); ++number) {
    if (target_->pending(path(), batch_[number].id)) removed.push_back(number);
  }
  writer_.root().os().reach(Point::kBatchConfirmed);
  auto outcomes = writer_.commit(Uninterrupted(holder), batch_, after_refusal, ahead_.get());
  for (const std::size_t number : removed) {
    if (has_succeeded(outcomes[number])) target_->cancel_removal(path(), batch_[number].id);
  }
  return outcomes;
}

LockPtr BulkWriter::prestage_and_lock(const Caller& caller, AfterRefusal after_refusal) {
  if (target_ != nullptr) target_->flush_saves(caller, site().collection);
  if (pacer_ != nullptr) {
    if (ahead_ && ahead_->is_stale()) ahead_.reset();
    if (!ahead_ && engine_) ahead_ = engine_->prestage(caller, batch_, after_refusal);
    writer_.root().os().reach(Point::kBatchPrestaged);
    std::this_thread::sleep_until(pacer_->next_turn());
  }
  if (caller.lock_deadline() == kNever) return writer_.lock(caller);
  return writer_.lock(CallerWithPatience(caller, bulk_limits::kPatience));
}

BulkWriter::Outcomes BulkWriter::commit(const Caller& caller, AfterRefusal after_refusal,
                                        const Hooks& hooks) {
  if (batch_.empty()) return {};
  const bool was_locked = is_locked_by(caller);
  LockPtr lock;
  try {
    lock = was_locked ? writer_.lock(caller) : prestage_and_lock(caller, after_refusal);
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    return end_batch(commit_confirmed(hooks, []() -> std::vector<Outcome> { throw; }));
  }
  if (ahead_ && ahead_->is_stale() && ++stale_attempts_ <= bulk_limits::kMostStaleAttempts) return {};

  const Os& os = writer_.root().os();
  const Instant began = os.now();
  Outcomes outcomes;
  const auto untrimmed = writer_.history().put_off_trims();
  {
    const CallerWithLock holder(caller, std::move(lock));
    const auto shut = target_ != nullptr ? target_->shut(path()) : nullptr;
    if (target_ != nullptr) target_->flush_saves(holder, site().collection);
    outcomes = commit_confirmed(hooks, [&] { return commit_over_removals(holder, after_refusal); });
  }
  if (pacer_ != nullptr && (ahead_ || !was_locked)) pacer_->held(size_, os.now() - began);
  return end_batch(std::move(outcomes));
}

BulkWriter::Outcomes BulkWriter::end_batch(Outcomes outcomes) {
  batch_.clear();
  size_ = bytes_ = 0;
  edits_pending_jobs_ = false;
  stale_attempts_ = 0;
  // Its end frees the files that were replaced, which can take as long as writing the next ones.
  if (ahead_ && writer_.root().os().threads() > 1)
    retiring_ = start_thread(
        [done = std::make_shared<std::pair<std::shared_ptr<CollectionWriter>, std::unique_ptr<Transaction>>>(
             engine_, std::move(ahead_))] { done->second.reset(); });
  ahead_.reset();
  const std::vector<RecordId> ids = std::exchange(ids_, {});
  if (target_ != nullptr) target_->announce(path(), ids);
  return outcomes;
}

void require_done(const Outcome& outcome) {
  try {
    require_success(outcome);
  } catch (const Error& error) {
    if (!std::holds_alternative<InDoubt>(outcome)) throw;
    throw Error(error.code(), std::string(error.what()) + "; the record may or may not have changed");
  }
}

}  // namespace storhfs
