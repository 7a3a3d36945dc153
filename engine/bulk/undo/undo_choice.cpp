#include "engine/bulk/undo/undo_choice.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>

#include "engine/util/hash.h"

namespace storhfs {
namespace {

using FoundEntry = HistoryReader::Found;
/// Of entries that have been taken back.
using EntryKeys = std::unordered_set<std::uint64_t>;

std::uint64_t entry_key(const std::string& collection, std::uint64_t record, WallTime time) {
  const std::array parts = {record, static_cast<std::uint64_t>(time.time_since_epoch().count())};
  return strong_hash(std::as_bytes(std::span(parts)), strong_hash(collection));
}

/// An undo comes after what it undoes, so one pass from the newest entry on knows what is undone by now.
std::optional<OperationId> last_operation(const Caller& caller, VisibleHistory& history, uid_t user,
                                          EntryKeys& undone, FunctionRef<bool(OperationId)> is_passed) {
  HistoryCursor cursor(history.reader(), [&](const EntryHead& head, const std::string& collection) {
    return (head.is_undo ? head.kind != ChangeKind::kUndoSkipped : head.user == user) &&
           history.scope().may_contain(head, collection);
  });
  for (; const auto found = cursor.peek(); cursor.advance()) {
    caller.stop_if_interrupted();
    const EntryHead& head = found->head();
    const std::string& collection = found->source->collection;
    if (undone.contains(entry_key(collection, head.record, head.time))) continue;
    if (!head.is_undo) {
      if (is_passed(head.operation)) continue;
      if (history.load(caller, *found)) return head.operation;
      if (!history.reader().load(*found))
        throw Error(EIO,
                    "the history of the last operation is damaged; choose what to undo with --op or --since");
    } else if (const auto undo = history.reader().load(*found)) {
      for (const WallTime time : undo->provenance.undoes)
        undone.insert(entry_key(collection, head.record, time));
    }
  }
  return std::nullopt;
}

/// Drops the entries that are outside the scope or from before `since` after all, and adds the other halves
/// of moves.
void complete(const Caller& caller, VisibleHistory& history, const std::optional<WallTime>& since,
              UndoChoice& choice) {
  std::set<std::tuple<OperationId, std::uint64_t, std::string>> halves;
  std::set<OperationId> known;
  std::erase_if(choice.entries, [&](const FoundEntry& found) {
    caller.stop_if_interrupted();
    const EntryHead& head = found.head();
    const bool is_settled =
        is_undo_marker(head.kind) ||
        (known.contains(head.operation) && head.kind != ChangeKind::kMove && !history.scope().is_one_state());
    const auto entry = is_settled && !since ? std::nullopt : history.reader().load(found);
    if (entry && since && entry->made_at() < *since) return true;
    if (!entry || is_settled) return false;
    if (!history.scope().contains(*entry)) return true;
    if (!history.may_read(caller, *entry)) return false;
    if (known.insert(head.operation).second) choice.operations.push_back(entry->provenance.operation);
    if (const auto& other = entry->provenance.counterpart)
      halves.emplace(head.operation, head.record, *other);
    return false;
  });
  if (halves.empty()) return;
  for (const auto& [operation, record, collection] : halves) history.reader().include(collection);
  std::ranges::copy(history.reader().newest([&](const EntryHead& head, const std::string& collection) {
    return head.kind == ChangeKind::kMove && halves.contains({head.operation, head.record, collection});
  }),
                    std::back_inserter(choice.entries));
}

}  // namespace

std::optional<OperationId> operation_before(const Caller& caller, VisibleHistory& history,
                                            const Operation& passed) {
  EntryKeys undone;
  bool is_reached = false;
  return last_operation(caller, history, passed.user, undone, [&](OperationId id) {
    is_reached = is_reached || id == passed.id;
    return !is_reached || id == passed.id;
  });
}

UndoChoice choose_undo(const Caller& caller, VisibleHistory& history, Selectors selectors) {
  EntryKeys undone;
  if (!selectors.operation && !selectors.since) {
    selectors.operation = last_operation(caller, history, selectors.user.value_or(caller.uid()), undone,
                                         [](OperationId) { return false; });
    if (!selectors.operation) return {};
  }
  UndoChoice choice{history.reader().newest([&](const EntryHead& head, const std::string& collection) {
    return selectors.admit(head) && history.scope().may_contain(head, collection) &&
           !undone.contains(entry_key(collection, head.record, head.time));
  })};
  complete(caller, history, selectors.since, choice);
  const auto place = [](const FoundEntry& found) {
    return std::tie(found.source->collection, found.head().record);
  };
  std::ranges::sort(choice.entries, [&](const FoundEntry& left, const FoundEntry& right) {
    return place(left) != place(right) ? place(left) < place(right) : left.is_newer_than(right);
  });
  const auto is_same = [](const FoundEntry& left, const FoundEntry& right) {
    return left.source == right.source && left.place.offset == right.place.offset;
  };
  choice.entries.erase(std::ranges::unique(choice.entries, is_same).begin(), choice.entries.end());
  return choice;
}

}  // namespace storhfs
