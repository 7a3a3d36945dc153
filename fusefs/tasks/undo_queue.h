#pragma once

#include <array>
#include <deque>

#include "engine/history/history_reader.h"

namespace storhfs {

/// The chosen entries of one record or description, newest first.
using EntryRun = std::span<const HistoryReader::Found>;

inline bool is_change(const HistoryReader::Found& found) { return !is_mark(found.head().kind); }

/// The order of an undo's work. What cannot be done yet moves on to a later phase.
enum class UndoPhase : std::uint8_t {
  /// Records that were moved in from another collection. This phase only looks whether they can leave, since
  /// they must not come back there otherwise.
  kMovesAhead,
  /// So that a collection is back before its records are.
  kDescriptions,
  kRecords,
  /// A record that was moved leaves its new collection only once it is back in the old one.
  kMoves,
  /// Those that were refused, now the newest first. A renumbering of unique values goes back in that order.
  kRefusedRecords,
  /// What is still refused may need values from other batches. This phase only looks which of them can go
  /// back together, so that the application does not wait for the others.
  kEntangledAhead,
  /// These go back all at once.
  kEntangled,
  kLastMoves,
  /// A unique index may need the records back first, and a collection can only go once it is empty.
  kLastDescriptions,
};

/// What an undo has still to do.
class UndoQueue {
 public:
  /// `entries` are sorted as UndoChoice's, and must outlive the queue.
  UndoQueue(HistoryReader& reader, EntryRun entries);

  [[nodiscard]] std::size_t size() const;
  /// The first that has work. The queue is not empty.
  [[nodiscard]] UndoPhase phase() const;
  void put_off(EntryRun run, UndoPhase later);
  [[nodiscard]] std::deque<EntryRun>& runs(UndoPhase phase) {
    return phases_.at(static_cast<std::size_t>(phase));
  }

 private:
  std::array<std::deque<EntryRun>, static_cast<std::size_t>(UndoPhase::kLastDescriptions) + 1> phases_;
};

}  // namespace storhfs
