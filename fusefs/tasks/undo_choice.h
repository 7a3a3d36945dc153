#pragma once

#include "engine/history/reversal.h"
#include "fusefs/past/visible_history.h"
#include "fusefs/tasks/selectors.h"

namespace storhfs {

/// The entries that an undo is to take back.
struct UndoChoice {
  /// By collection and record, and then newest first. The caller may not be allowed to read all of them. The
  /// marks of an undo are among them, so that what it had dealt with counts again.
  std::vector<HistoryReader::Found> entries;
  /// Those of which the caller may read something, newest first.
  std::vector<OperationPtr> operations;
};

/// Without an operation or a time, it takes the user's last operation that is no undo and has not been
/// undone. A move between collections is taken whole, even if only one end is in the scope.
UndoChoice choose_undo(const Caller& caller, VisibleHistory& history, Selectors selectors,
                       OnLaterChange on_later_change);

}  // namespace storhfs
