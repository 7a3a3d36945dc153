#include "fusefs/pending/flusher.h"

#include <algorithm>

#include "engine/util/scope_exit.h"
#include "fusefs/pending/limits.h"

namespace storhfs {
namespace {

/// Says which changes are due at the moment that it is made.
class DueNow {
 public:
  DueNow(const Os& os, RemovalClock& clock) : time_(os.now()), removal_time_(clock.now()) {}
  bool operator()(const PendingChange& change) const {
    if (change.remover && change.remover->has_exited) return true;
    return change.due <= time_ && change.due_on_removal_clock <= removal_time_;
  }

 private:
  Instant time_;
  Duration removal_time_;
};

}  // namespace

void BackgroundWork::run(const std::function<void(const Caller&)>& work, LockPtr lock) const {
  if (waiting_room.is_closed()) return;
  const Caller self;
  const CallerWithPatience impatient(self, Duration::zero());
  try {
    work(CallerWithLock(impatient, std::move(lock)));
  } catch (const LockBusy& busy) {
    waiting_room.park(
        busy, {.interrupted = [] { return false; },
               .resume = [*this, work](LockPtr taken) { run(work, std::move(taken)); },
               .lock_wait = lock_wait_log.begin(Caller(self.uid(), self.gid(), ::getpid()), busy.path())});
  } catch (const std::exception& error) {
    log.write(LogLevel::kError, error.what());
  }
}

void Flusher::wake() {
  if (!ticking_.exchange(true))
    background_.scheduler.after(pending_limits::kTick, [this, kept = keep_()] { tick(); });
}

std::shared_ptr<const Remover> Flusher::watch_remover(ProcessId process) {
  if (process.pid == 0) return nullptr;
  const Lock lock(mutex_);
  last_removal_ = writer_.root().os().now();
  if (removers_.empty())
    background_.scheduler.after(pending_limits::kSoonestLook, [this, kept = keep_()] { look_for_exits(); });
  std::shared_ptr<Remover> remover = removers_[process].lock();
  if (!remover) (remover = std::make_shared<Remover>())->id = process;
  removers_[process] = remover;
  return remover;
}

/// `rm` exits right after its last unlink, so the looks are frequent at first.
void Flusher::look_for_exits() {
  Lock lock(mutex_);
  const std::size_t ended = std::erase_if(removers_, [](const auto& entry) {
    const std::shared_ptr<Remover> remover = entry.second.lock();
    if (remover) remover->has_exited = has_exited(remover->id);
    return !remover || remover->has_exited;
  });
  if (!removers_.empty()) {
    const Duration quiet = writer_.root().os().now() - last_removal_;
    background_.scheduler.after(std::clamp(quiet, pending_limits::kSoonestLook, pending_limits::kTick),
                                [this, kept = keep_()] { look_for_exits(); });
  }
  lock.unlock();
  if (ended > 0) flush_due_in_background();
}

void Flusher::flush_due_in_background() {
  if (!background_flush_.expired()) return;
  if (!is_run_open_ && !overlay_.has(DueNow(writer_.root().os(), clock_))) return;
  const auto running = std::make_shared<char>();
  background_flush_ = running;
  background_.run([this, running, kept = keep_()](const Caller& caller) { flush_in_background(caller); });
}

void Flusher::tick() {
  clock_.tick(background_.requests_backed_up() ? RemovalClock::Requests::kBackedUp
                                               : RemovalClock::Requests::kServed);
  flush_due_in_background();
  ticking_ = false;
  if (!overlay_.empty() || is_run_open_) wake();
}

void Flusher::flush_saves(const Caller& caller) {
  if (!overlay_.saved_after(std::nullopt, 1).empty())
    flush(caller, [](const PendingChange& change) { return !change.is_removal(); });
}

void Flusher::flush_all(const Caller& caller) {
  flush(caller, [](const PendingChange&) { return true; });
}

void Flusher::flush_saves_and_due(const Caller& caller) {
  const DueNow is_due(writer_.root().os(), clock_);
  flush(caller, [&](const PendingChange& change) { return !change.is_removal() || is_due(change); });
}

void Flusher::flush(const Caller& caller, Overlay::Filter matches) {
  if (!overlay_.has(matches)) return;
  Run run(writer_, pacer_);
  run.choose(overlay_.ids(matches));
  // Under a lock that stays taken anyway, one commit is the quickest.
  const Reach reach = run.batch.is_locked_by(caller) ? Reach::kAll : Reach::kOneBatch;
  while (!run.is_over()) advance(caller, run, matches, reach);
}

void Flusher::flush_in_background(const Caller& caller) {
  const DueNow is_due(writer_.root().os(), clock_);
  const auto matches = [&](const PendingChange& change) { return !change.is_removal() || is_due(change); };
  Run& run = background_run_;
  if (!is_run_open_.exchange(true)) run.choose(overlay_.ids(matches));
  do advance(caller, run, matches, Reach::kOneBatch);
  while (!run.is_over() && !run.batch.is_locked_by(caller));
  if (run.is_over()) run.choose({});
  is_run_open_ = !run.is_over();
}

std::shared_ptr<void> Flusher::take_turn() {
  Lock lock(mutex_);
  for (const std::uint64_t own = turns_taken_++; turns_ended_ != own;) lock.wait(turn_ended_);
  return {this, [](Flusher* flusher) {
            const Lock again(flusher->mutex_);
            ++flusher->turns_ended_;
            flusher->turn_ended_.notify_all();
          }};
}

void Flusher::advance(const Caller& caller, Run& run, Overlay::Filter matches, Reach reach) {
  // Two batches at once would each outdate the index files that the other has prestaged. A turn must end
  // soon, and nobody may wait for one while the application waits for them.
  const bool takes_turn = caller.lock_deadline() != kNever && !run.batch.is_locked_by(caller);
  const auto turn = takes_turn ? take_turn() : nullptr;
  if (run.batch.empty()) {
    for (; run.next < run.ids.size() && (reach == Reach::kAll || run.batch.has_room()); ++run.next) {
      const auto change = overlay_.find(run.ids[run.next]);
      if (!change || !matches(*change)) continue;
      run.batch.add(change->mutation(), change->base ? change->base->stat.size : 0);
    }
  }
  // The changes are started and finished under the lock. So a removal can be cancelled until the last moment,
  // and an older save never lands after a newer one.
  std::vector<PendingChange> changes;
  const ScopeExit unless_finished([&] {
    for (const PendingChange& change : changes) overlay_.give_back(change);
  });
  const auto confirm = [&](std::optional<Mutation>& mutation) {
    auto change = mutation ? overlay_.start(mutation->id, matches) : std::nullopt;
    mutation = change ? std::optional(changes.emplace_back(std::move(*change)).mutation()) : std::nullopt;
  };
  const auto finish = [&](const BulkWriter::Outcomes& outcomes) {
    conclude(changes, outcomes);
    changes.clear();
  };
  std::ignore = run.batch.commit(caller, AfterRefusal::kGoOn, {confirm, finish});
}

void Flusher::conclude(const std::vector<PendingChange>& changes, const BulkWriter::Outcomes& outcomes) {
  std::vector<RecordId> ids;
  ids.reserve(changes.size());
  for (const PendingChange& change : changes) ids.push_back(change.id);
  // Before they stop being pending, so that no older version shows in between.
  overlay_.announce(ids, Overlay::Listing::kAsTheStoreSays);
  bool listing_changed = changes.front().is_removal();
  for (std::size_t number = 0; number < changes.size(); ++number) {
    const Outcome& outcome = outcomes[number].outcome;
    if (!has_succeeded(outcome)) {
      drop(changes[number], outcome);
      listing_changed = true;
    }
    overlay_.finish(changes[number], outcome);
  }
  if (listing_changed) overlay_.announce({}, Overlay::Listing::kChanged);
}

void Flusher::drop(const PendingChange& change, const Outcome& outcome) {
  try {
    const auto* conflict = std::get_if<Conflict>(&outcome);
    if (conflict == nullptr) require_success(outcome);
    if (conflict == nullptr) return;
    if (change.is_removal()) {
      // Any write cancels a removal, and so does the claim of a job.
      if (writer_.current()->image(change.id)) on_overtaken_(change.id);
      return;
    }
    // A late description may have taken an earlier save of these bytes into a ledger, which keeps no
    // attributes.
    if (const auto engine = writer_.current();
        engine->site().layout().is_ledger && has_bytes(engine->read(change.id), change.content->read_all()))
      return;
    const Error overtaken(ESTALE, "changed by someone else before the batch was written");
    // A later put or delete would have replaced the save anyway, so no fsync need fail. Not so a touch, or a
    // worker that may have run the job with its old payload.
    const bool is_job = !writer_.current()->site().state.empty();
    const bool replaced = conflict->stored
                              ? !change.base || conflict->stored->digest != change.base->digest ||
                                    (!is_job && conflict->stored->stat.inode != change.base->stat.inode)
                              : !is_job;
    if (!replaced) throw Error(overtaken);
    on_dropped_(change, overtaken);
  } catch (const Error& error) {
    on_dropped_(change, error);
    const Lock lock(mutex_);
    if (!late_failure_) late_failure_.emplace(error.code(), reason_with_file(change.id.file_name(), error));
  }
}

void Flusher::report_late_failure() {
  const Lock lock(mutex_);
  if (const auto failure = std::exchange(late_failure_, std::nullopt)) throw Error(*failure);
}

}  // namespace storhfs
