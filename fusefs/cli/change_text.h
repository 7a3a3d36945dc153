#pragma once

#include "engine/history/history_entry.h"
#include "engine/json/json_diff.h"
#include "fusefs/cli/report.h"

namespace storhfs {

// How a change is put to people, and to programs.

/// In UTC, to the millisecond, as --since takes it.
std::string time_text(WallTime time);
/// "ID TIME USER COMMAND".
std::string operation_text(const Operation& operation);
std::string_view kind_name(ChangeKind kind);

/// They point into the entry. None if one of its versions is corrupt.
std::vector<FieldChange> changed_fields(const HistoryEntry& entry);
/// "collection", "id", "kind" and "fields"; for a move also "from" and "to".
Report change_json(const HistoryEntry& entry);
/// A "field" with its "before" and "after", for each one.
std::string diff_json_of(const HistoryEntry& entry);
/// Such as "update pages/ID.jsonc" or "move jobs/pending/ID.jsonc to jobs/done".
std::string change_title(const HistoryEntry& entry);

enum class Colour : std::uint8_t { kPlain, kAnsi };
/// A line that is safe for a terminal. `code` is an ANSI colour.
std::string painted_line(Colour colour, std::string_view code, std::string_view text);
/// Whole lines, as a patch has them, with long values cut down to the part that changed.
std::string diff_text(const HistoryEntry& entry, Colour colour);

}  // namespace storhfs
