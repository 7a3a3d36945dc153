#pragma once

#include "engine/history/reversal.h"
#include "engine/store/visible_history.h"

namespace storhfs {

/// Entries of one record or description, newest first.
using EntryRun = std::span<const HistoryReader::Found>;

/// How one undo is to go about its work.
struct UndoRules {
  OperationPtr operation;
  OnLaterChange on_later_change = OnLaterChange::kSkip;
  bool is_dry_run = false;
  /// Only an operation that the user has named brings a finished job back, since the job will run again.
  bool revives_jobs = false;
};

/// The taking back of some entries of one record or description.
struct RecordUndo {
  enum class Result : std::uint8_t {
    kOpen,
    kChanged,
    kNeedless,
    kSkipped,
    kUnreadable,  ///< Its history is damaged or gone, so not even its id is known.
  };

  /// Never empty.
  EntryRun entries;
  /// The newest of them that is no marker, if there is one.
  HistoryEntry newest;
  /// From what the store has to what the undo makes of it.
  HistoryEntry change;
  /// Those of the entries. See HistoryEntry::keeper.
  std::set<uid_t> keepers;
  Result result = Result::kOpen;
  /// Why it is skipped, or why some of its fields are.
  std::string reason;
  /// False if the same command would skip it again, whatever is put right meanwhile.
  bool is_worth_retrying = true;

  /// Fills in `change`, and sets `result` unless there is something to write. For a job, `since` has all its
  /// entries from the oldest of `entries` on. Throws ChangedSince.
  void plan(const Caller& caller, VisibleHistory& history, const UndoRules& rules,
            std::optional<RecordImage> current, EntryRun since = {});
  /// No reason quotes a record that the caller may not read.
  void skip(const Caller& caller, const Directory& root, const Error& error);
};

}  // namespace storhfs
