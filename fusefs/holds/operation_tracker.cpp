#include "fusefs/holds/operation_tracker.h"

#include <algorithm>

#include "engine/history/entry_codec.h"
#include "engine/util/hash.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

std::vector<std::uint64_t> records_changed_by(const OperationTracker::Change& change) {
  std::vector records = {strong_hash(change.collection, record_key(change.id))};
  if (change.moved_from) records.push_back(strong_hash(*change.moved_from, record_key(change.id)));
  return records;
}

}  // namespace

bool OperationTracker::Running::admits(const Change& change) const {
  return std::ranges::all_of(records_changed_by(change), [&](std::uint64_t record) {
    const auto earlier = changed.find(record);
    return earlier == changed.end() ||
           (earlier->second == Change::Kind::kRemoval && change.kind == Change::Kind::kSave);
  });
}

OperationPtr OperationTracker::enter(const Key& key, const std::string& command, const Change& change) {
  const Instant now = os_.now();
  const auto is_over = [&](const Running& running) {
    return now - running.last_change >=
           (running.is_changing ? Duration(std::chrono::days(1)) : hold_limits::kOperationPause);
  };
  const Lock lock(mutex_);
  sweeper_.sweep(running_, is_over);
  Running& running = running_[key];
  if (!running.operation || is_over(running) || running.operation->command != command ||
      !running.admits(change))
    running = {Operation::start(os_.wall_time(), key.first, command)};
  running.last_change = now;
  running.is_changing = true;
  return running.operation;
}

void OperationTracker::leave(const Key& key, const Change* made) {
  const Lock lock(mutex_);
  const auto found = running_.find(key);
  if (found == running_.end()) return;
  Running& running = found->second;
  running.last_change = os_.now();
  running.is_changing = false;
  if (made == nullptr) return;
  for (const std::uint64_t record : records_changed_by(*made)) running.changed[record] = made->kind;
}

void OperationTracker::run(const Caller& caller, const Change& change,
                           FunctionRef<void(const OperationPtr&)> make) {
  const ProcessFacts process = process_of(caller.thread());
  // Callers without a pid cannot be told apart, and an undo must not take back a stranger's change.
  if (process.id.pid == 0) {
    make(Operation::start(os_.wall_time(), caller.uid(), process.command));
    return;
  }
  const Key key{caller.uid(), process.id};
  try {
    make(enter(key, process.command, change));
  } catch (const Error&) {
    leave(key, nullptr);
    throw;
  }
  leave(key, &change);
}

void OperationTracker::end_all_of(uid_t user) {
  const Lock lock(mutex_);
  std::erase_if(running_, [&](const auto& entry) { return entry.first.first == user; });
}

}  // namespace storhfs
