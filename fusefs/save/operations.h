#pragma once

#include <map>

#include "engine/history/operation.h"
#include "engine/os/caller.h"
#include "engine/os/os.h"
#include "engine/os/process.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// Says which operation of the history a caller's change belongs to. Thread-safe.
class Operations : Pinned {
 public:
  /// After a pause this long, the next change of a shell or an editor starts another operation.
  static constexpr Duration kPause = std::chrono::seconds(30);

  explicit Operations(const Os& os) : os_(os) {}

  /// If `change` throws LockBusy, the wait that follows is no pause.
  void run(const Caller& caller, FunctionRef<void(const OperationPtr&)> change);
  /// The user's later changes belong to new operations.
  void end_all_of(uid_t user);

 private:
  /// Callers without a pid can be told apart only by their user.
  using Key = std::pair<uid_t, ProcessId>;
  struct Running {
    OperationPtr operation;
    Instant last_change;
    bool is_changing = false;
  };

  OperationPtr enter(const Key& key, const std::string& command);
  void leave(const Key& key);

  const Os& os_;
  Mutex mutex_;
  std::map<Key, Running> running_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
