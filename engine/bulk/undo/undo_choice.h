#pragma once

#include "engine/store/visible_history.h"

namespace storhfs {

/// What --op, --since and --user choose.
struct Selectors {
  std::optional<OperationId> operation;
  std::optional<WallTime> since;
  std::optional<uid_t> user;

  [[nodiscard]] bool admit(const EntryHead& head) const {
    return (!operation || head.operation == *operation) && (!since || head.time >= *since) &&
           (!user || head.user == *user);
  }
};

/// The entries that an undo is to take back.
struct UndoChoice {
  /// By collection and record, and then newest first. The caller may not be allowed to read all of them. The
  /// markers of an undo are among them, so that what it had dealt with counts again.
  std::vector<HistoryReader::Found> entries;
  /// Those of which the caller may read something, newest first.
  std::vector<OperationPtr> operations;
};

/// Without an operation or a time, it takes the user's last operation that is no undo and has not been
/// undone. A move between collections is taken whole, even if only one end is in the scope.
UndoChoice choose_undo(const Caller& caller, VisibleHistory& history, Selectors selectors);

/// The operation that an undo would choose if `passed` and all later ones were undone.
std::optional<OperationId> operation_before(const Caller& caller, VisibleHistory& history,
                                            const Operation& passed);

}  // namespace storhfs
