#pragma once

#include <map>
#include <unordered_map>

#include "engine/format/record_id.h"
#include "engine/history/operation.h"
#include "engine/os/caller.h"
#include "engine/os/os.h"
#include "engine/os/process.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"
#include "fusefs/holds/limits.h"

namespace storhfs {

/// Says which operation of the history a caller's change belongs to. An operation changes each record once,
/// so an undo passes over no version. Thread-safe.
class OperationTracker : Pinned {
 public:
  struct Change {
    /// Many tools save by removing the file first. So a save may follow a removal in one operation.
    enum class Kind : std::uint8_t { kSave, kRemoval };

    Kind kind = Kind::kSave;
    std::string collection;
    /// Empty for the description.
    std::optional<RecordId> id;
    /// For a move: the collection that loses the record.
    std::optional<std::string> moved_from;
  };

  explicit OperationTracker(const Os& os) : os_(os) {}

  /// If `make` throws LockBusy, the wait that follows is no pause.
  void run(const Caller& caller, const Change& change, FunctionRef<void(const OperationPtr&)> make);
  /// The user's later changes belong to new operations.
  void end_all_of(uid_t user);

 private:
  using Key = std::pair<uid_t, ProcessId>;
  struct Running {
    OperationPtr operation;
    Instant last_change;
    bool is_changing = false;
    /// By a hash of the collection and the id.
    std::unordered_map<std::uint64_t, Change::Kind> changed;

    [[nodiscard]] bool admits(const Change& change) const;
  };

  OperationPtr enter(const Key& key, const std::string& command, const Change& change);
  /// `made` is null if the change has failed.
  void leave(const Key& key, const Change* made);

  const Os& os_;
  Mutex mutex_;
  std::map<Key, Running> running_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
