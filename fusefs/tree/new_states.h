#pragma once

#include <set>
#include <string>

#include "engine/os/caller.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// A queue's states come with its description, but a tool that copies a tree goes on to make them, and cp
/// fails if they exist. So the first mkdir of each state of a fresh queue succeeds. The kernel lets a mkdir
/// through only if its lookup finds nothing. Thread-safe.
class NewStates : Pinned {
 public:
  /// Whether this lookup of a fresh queue's state is for its first mkdir.
  [[nodiscard]] bool is_to_be_made(const Caller& caller, std::string_view state, pid_t describer);
  void made(std::string state);

 private:
  Mutex mutex_;
  std::set<std::string, std::less<>> made_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
