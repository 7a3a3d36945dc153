#include "fusefs/tree/new_states.h"

#include "engine/os/process.h"

namespace storhfs {

bool NewStates::is_to_be_made(const Caller& caller, std::string_view state, pid_t describer) {
  {
    const Lock lock(mutex_);
    if (made_.contains(state)) return false;
  }
  if (const auto known = is_making_directory(caller.thread())) return *known;
  const std::string command = caller.thread() == describer ? process_of(describer).command : "";
  return command == "cp" || command == "mv";
}

void NewStates::made(std::string state) {
  const Lock lock(mutex_);
  made_.insert(std::move(state));
}

}  // namespace storhfs
