#include "fusefs/tasks/undo_queue.h"

#include <algorithm>

namespace storhfs {
namespace {

UndoPhase first_phase_of(HistoryReader& reader, EntryRun run) {
  // Marks at the old end say nothing of what the record needs.
  while (run.size() > 1 && !is_change(run.back())) run = run.first(run.size() - 1);
  const HistoryReader::Found& oldest = run.back();
  if (oldest.head().kind == ChangeKind::kDescribe) return UndoPhase::kDescriptions;
  const auto move = oldest.head().kind == ChangeKind::kMove ? reader.load(oldest) : std::nullopt;
  return move && !move->before ? UndoPhase::kMovesAhead : UndoPhase::kRecords;
}

}  // namespace

UndoQueue::UndoQueue(HistoryReader& reader, EntryRun entries) {
  while (!entries.empty()) {
    const HistoryReader::Found& first = entries.front();
    const EntryRun run(entries.begin(), std::ranges::find_if(entries, [&](const HistoryReader::Found& found) {
                         return found.head().record != first.head().record ||
                                found.source->collection != first.source->collection;
                       }));
    entries = entries.subspan(run.size());
    runs(first_phase_of(reader, run)).push_back(run);
  }
  // In the order in which they were changed, which is mostly that of their ids.
  std::ranges::sort(runs(UndoPhase::kRecords), [](EntryRun left, EntryRun right) {
    const auto order = left.back().source->collection <=> right.back().source->collection;
    return std::is_neq(order) ? std::is_lt(order) : right.back().is_newer_than(left.back());
  });
}

void UndoQueue::put_off(EntryRun run, UndoPhase later) {
  std::deque<EntryRun>& waiting = runs(later);
  waiting.insert(later == UndoPhase::kRefusedRecords ? waiting.begin() : waiting.end(), run);
}

std::size_t UndoQueue::size() const {
  std::size_t count = 0;
  for (const auto& each : phases_) count += each.size();
  return count;
}

UndoPhase UndoQueue::phase() const {
  return static_cast<UndoPhase>(std::ranges::find_if_not(phases_, &std::deque<EntryRun>::empty) -
                                phases_.begin());
}

}  // namespace storhfs
