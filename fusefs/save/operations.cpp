#include "fusefs/save/operations.h"

namespace storhfs {

OperationPtr Operations::enter(const Key& key, const std::string& command) {
  const Instant now = os_.now();
  const auto is_over = [&](const Running& running) {
    return now - running.last_change >= (running.is_changing ? Duration(std::chrono::days(1)) : kPause);
  };
  const Lock lock(mutex_);
  sweeper_.sweep(running_, is_over);
  Running& running = running_[key];
  if (!running.operation || is_over(running) || running.operation->command != command)
    running.operation = Operation::start(os_.wall_time(), key.first, command);
  running.last_change = now;
  running.is_changing = true;
  return running.operation;
}

void Operations::leave(const Key& key) {
  const Lock lock(mutex_);
  if (const auto found = running_.find(key); found != running_.end())
    found->second = {found->second.operation, os_.now()};
}

void Operations::run(const Caller& caller, FunctionRef<void(const OperationPtr&)> change) {
  const ProcessFacts process = process_of(caller.thread());
  const Key key{caller.uid(), process.id};
  try {
    change(enter(key, process.command));
  } catch (const Error&) {
    leave(key);
    throw;
  }
  leave(key);
}

void Operations::end_all_of(uid_t user) {
  const Lock lock(mutex_);
  std::erase_if(running_, [&](const auto& entry) { return entry.first.first == user; });
}

}  // namespace storhfs
