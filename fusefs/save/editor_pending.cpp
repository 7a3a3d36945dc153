// What an editor does later: delayed removals, and batches.
#include "engine/os/file_lock.h"
#include "engine/util/path.h"
#include "engine/util/scope_exit.h"
#include "fusefs/save/editor.h"

namespace storhfs {
namespace {

/// How long the background thread, which all collections share, waits for one collection's lock.
constexpr Duration kBackgroundPatience = std::chrono::milliseconds(100);
/// Removals that fall due within this go together.
constexpr Duration kLeastPause = std::chrono::milliseconds(50);

}  // namespace

void Editor::defer(Change change, Duration delay) {
  const RecordId id = change.id;
  const Instant due = change.due = now() + delay;
  pending_.put(std::move(change));
  tell({id}, true);
  wake_at(due);
}

void Editor::remove(const Caller& caller, const RecordId& id) {
  if (const auto change = pending_.find(id); change && change->content) flush(caller, false);
  writer()->require_sound();
  const auto stored = stored_stat(id);
  if (!stored || pending_.find(id)) throw Error(ENOENT, id.file_name() + " is gone");
  const Duration delay = services_.options.unlink_delay;
  if (delay == Duration::zero()) {
    commit_one(*writer(), caller, {.id = id});
    put_backs_.forget(id);
    tell({id}, false);
    return;
  }
  defer({.id = id, .removed = *stored}, delay);
}

void Editor::remove_moved(const Caller& caller, const RecordId& id, const FileStat& moved) {
  const auto stored = stored_stat(id);
  if (!stored) return;
  if (pending_.find(id) || !stored->same_bytes(moved))
    throw Error(EBUSY,
                join_path(path_, id.file_name()) + " changed while it was being moved, and stays there too");
  defer({.id = id, .removed = moved}, Duration::zero());
  try {
    carry_out(CallerWithPatience(caller, kBackgroundPatience),
              [&](const Change& change) { return change.id == id; });
  } catch (const LockBusy&) {
    return;  // The background thread will do it.
  }
}

void Editor::cancel_removal(const RecordId& id) {
  if (pending_.cancel_removal(id)) tell({id}, true);
}

void Editor::notice_change(const RecordId& id) {
  const auto change = pending_.find(id);
  if (!change || change->content) return;
  if (const auto stored = stored_stat(id); stored && !stored->same_bytes(change->removed)) cancel_removal(id);
}

void Editor::flush(const Caller& caller, bool with_removals) {
  flush_until(caller, with_removals ? kNever : Instant::min());
}

void Editor::flush_until(const Caller& caller, Instant time) {
  carry_out(caller, [&](const Change& change) { return change.content || change.due <= time; });
}

void Editor::carry_out(const Caller& caller, FunctionRef<bool(const Change&)> matches) {
  if (pending_.select(matches).empty()) return;
  // One at a time, or an older save could land after a newer.
  std::unique_lock lock(mutex_);
  while (!carried_out_.wait_for(lock, std::chrono::milliseconds(20), [&] { return !carrying_out_; })) {
    if (caller.interrupted()) throw Error(EINTR, "interrupted while an earlier change waited for the lock");
    if (std::chrono::steady_clock::now() >= caller.lock_deadline())
      throw LockBusy(services_.store.root(), path_);
  }
  carrying_out_ = true;
  lock.unlock();
  const ScopeExit done([&] {
    const std::scoped_lock again(mutex_);
    carrying_out_ = false;
    carried_out_.notify_all();
  });

  const CallerWithLock holder(caller, writer()->lock(caller));
  const std::vector<Change> changes = pending_.select(matches);
  if (changes.empty()) return;
  std::vector<Mutation> mutations;
  std::vector<RecordId> ids;
  for (const Change& change : changes) {
    ids.push_back(change.id);
    if (change.content) {
      mutations.push_back({change.id, Put{change.content->read_all(), change.attributes,
                                          change.is_edit ? JobRule::kHere : JobRule::kAnywhere}});
    } else {
      auto stored = Version::of(writer()->read(change.id));
      if (stored) stored->stat = change.removed;
      mutations.push_back({change.id, Remove{}, Expected::exactly(stored)});
    }
  }
  std::vector<std::exception_ptr> failures;
  try {
    for (const Outcome& outcome : writer()->commit(holder, mutations))
      failures.push_back(std::holds_alternative<Refused>(outcome) ? std::get<Refused>(outcome).reason
                                                                  : nullptr);
  } catch (const Error&) {
    failures.assign(changes.size(), std::current_exception());
  }
  tell(ids, false);  // Before they stop being pending, so that no older version shows in between.
  ++finished_;
  for (std::size_t number = 0; number < changes.size(); ++number) {
    const Change& change = changes[number];
    if (failures[number]) fail_late(change, failures[number]);
    if (!change.content && pending_.find(change.id)) put_backs_.forget(change.id);
    pending_.finish(change);
  }
  ++finished_;
  // A removal that did not happen shows again, and a save that failed does not.
  const bool surprise = std::ranges::any_of(failures, [](const auto& failure) { return bool(failure); });
  if (surprise || !changes.front().content) tell({}, true);
}

void Editor::fail_late(const Change& change, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    if (change.content) {
      keep_refused(change.id, change.content->read_all(), change.attributes, error);
    } else {
      keep_refused(change.id, {}, {}, Error(error.code(), std::string("not removed: ") + error.what()));
    }
    const std::scoped_lock lock(mutex_);
    if (!late_failure_) late_failure_.emplace(error.code(), reason_with_file(change.id.file_name(), error));
  }
}

void Editor::report_late_failure() {
  const std::scoped_lock lock(mutex_);
  if (const auto failure = std::exchange(late_failure_, std::nullopt)) throw Error(*failure);
}

void Editor::wake_at(Instant due) {
  const std::scoped_lock lock(mutex_);
  if (due >= wakes_at_) return;
  wakes_at_ = due;
  services_.scheduler.after(due - now(), [this] {
    {
      const std::scoped_lock again(mutex_);
      wakes_at_ = kNever;
    }
    const ScopeExit next([&] { wake_at(std::max(pending_.next_due(), now() + kLeastPause)); });
    const Caller self;
    try {
      flush_until(CallerWithPatience(self, kBackgroundPatience), now());
    } catch (const LockBusy&) {
      return;
    }
  });
}

}  // namespace storhfs
