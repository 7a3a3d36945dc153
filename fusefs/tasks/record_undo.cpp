#include "fusefs/tasks/record_undo.h"

#include <algorithm>

#include "engine/json/json_error.h"
#include "fusefs/tasks/task.h"

namespace storhfs {

void RecordUndo::plan(const Caller& caller, VisibleHistory& history, std::optional<RecordImage> current,
                      OnLaterChange on_later_change) {
  change.before = current;
  for (const HistoryReader::Found& found : entries) {
    if (is_mark(found.head().kind)) continue;
    const bool is_newest = found.head().time == newest.time;
    const auto older = is_newest ? std::nullopt : history.reader().load(found);
    if (!is_newest && (!older || older->id != newest.id))
      throw Error(EIO, "one of its entries in the history cannot be read");
    const HistoryEntry& entry = older ? *older : newest;
    if (older && !history.may_read(caller, entry))
      throw Error(EACCES, "you may not read one of its earlier versions");
    keepers.insert(entry.keeper);
    current = reversed(entry, std::move(current), on_later_change);
  }
  change.after = std::move(current);
  change.kind = change.implied_kind();
  if (change.changes_nothing()) result = Result::kNeedless;
}

void RecordUndo::fail(const Caller& caller, const Directory& root, const Error& error) {
  const auto* content = dynamic_cast<const ContentError*>(&error);
  result = content != nullptr ? Result::kRefused : Result::kFailed;
  if (dynamic_cast<const ChangedSince*>(&error) != nullptr) result = Result::kSkipped;
  reason = reason_for(caller, root, error);
}

}  // namespace storhfs
