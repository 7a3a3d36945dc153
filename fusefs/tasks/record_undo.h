#pragma once

#include "engine/history/reversal.h"
#include "fusefs/past/visible_history.h"

namespace storhfs {

/// The taking back of some entries of one record or description.
struct RecordUndo {
  enum class Result : std::uint8_t {
    kOpen,
    kChanged,
    kNeedless,
    /// Skipped for good, since the record has changed. A plain undo goes past it from now on.
    kSkipped,
    /// Skipped for a reason that may pass, such as a full disk.
    kFailed,
    /// The store refused the result. It may take it once other records are back.
    kRefused,
  };

  /// Newest first, and never empty.
  std::span<const HistoryReader::Found> entries;
  /// The newest of them that is no mark, if there is one.
  HistoryEntry newest;
  /// From what the store has to what the undo makes of it.
  HistoryEntry change;
  /// Those of the entries. See HistoryEntry::keeper.
  std::set<uid_t> keepers;
  Result result = Result::kOpen;
  std::string reason;

  /// Fills in `change`, and sets `result` unless there is something to write.
  void plan(const Caller& caller, VisibleHistory& history, std::optional<RecordImage> current,
            OnLaterChange on_later_change);
  /// Sets `result` and `reason`. No reason quotes a record that the caller may not read.
  void fail(const Caller& caller, const Directory& root, const Error& error);
};

}  // namespace storhfs
