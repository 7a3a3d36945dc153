#include "fusefs/cli/change_text.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "engine/format/record_diff.h"
#include "engine/json/compact.h"
#include "engine/json/white_space.h"
#include "engine/os/accounts.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/holds/submission.h"

namespace storhfs {
namespace {

/// On one line, and without needless escapes. A number keeps its spelling.
std::string value_text(std::string_view json) {
  return json.find_first_of("\"[{") == 0 ? compact_json(json, Dialect::kStored) : std::string(json);
}

std::size_t start_of_character(std::string_view text, std::size_t at) {
  while (at > 0 && at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U) --at;
  return at;
}

/// Keeps a little of the first `same_start` and the last `same_end` bytes, and both ends of what is between.
std::string excerpt(std::string_view text, std::size_t same_start, std::size_t same_end) {
  constexpr std::size_t kContext = 30;
  constexpr std::size_t kLongest = 160;
  if (text.size() <= kLongest - kContext) return std::string(text);
  const std::size_t begin = start_of_character(text, same_start > kContext ? same_start - kContext : 0);
  const std::size_t end =
      start_of_character(text, text.size() - (same_end > kContext ? same_end - kContext : 0));
  const std::string_view part = text.substr(begin, end - begin);
  std::string shown(part);
  if (part.size() > 2 * kLongest)
    shown = shortened(part, kLongest) +
            std::string(part.substr(start_of_character(part, part.size() - kLongest)));
  return fmt::format("{}{}{}", begin > 0 ? "…" : "", shown, end < text.size() ? "…" : "");
}

std::string field_diff(const FieldChange& change, Colour colour) {
  const std::string before = change.before ? value_text(*change.before) : "";
  const std::string after = change.after ? value_text(*change.after) : "";
  const auto start = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  std::size_t end = 0;
  while (start + end < std::min(before.size(), after.size()) &&
         before[before.size() - 1 - end] == after[after.size() - 1 - end])
    ++end;
  std::string text = painted_line(colour, "36", "@@ " + shortened(field_name(change.path), 200));
  if (change.before) text += painted_line(colour, "31", '-' + excerpt(before, start, end));
  if (change.after) text += painted_line(colour, "32", '+' + excerpt(after, start, end));
  return text;
}

/// The directories that a moved record left and reached.
std::pair<std::string, std::string> ends_of_move(const HistoryEntry& entry) {
  const auto place = [&](const std::optional<RecordImage>& image) {
    return std::string(shown_path(image ? join_path(entry.collection, image->state)
                                        : entry.provenance.counterpart.value_or("")));
  };
  return {place(entry.before), place(entry.after)};
}

/// Empty if one of its versions is corrupt.
std::optional<std::vector<FieldChange>> diff_of(const HistoryEntry& entry) {
  const auto bytes = [&](const std::optional<RecordImage>& image) {
    if (image) return std::optional<std::string_view>(image->bytes);
    return entry.id ? std::nullopt : std::optional<std::string_view>("{}");
  };
  return diff_records(bytes(entry.before), bytes(entry.after));
}

}  // namespace

std::string time_text(WallTime time) {
  const timespec parts = to_timespec(std::max(time, WallTime()));
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(parts.tv_sec), parts.tv_nsec / 1'000'000);
}

std::string operation_text(const Operation& operation) {
  return fmt::format("{}  {}  {}  {}", text_of(operation.id), time_text(operation.started),
                     name_of_user(operation.user), operation.command);
}

std::string_view kind_name(ChangeKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"create", "update", "delete", "move", "describe"});
  return is_undo_marker(kind) ? "mark" : kNames.at(static_cast<std::size_t>(kind));
}

std::vector<FieldChange> changed_fields(const HistoryEntry& entry) {
  return diff_of(entry).value_or(std::vector<FieldChange>());
}

Report change_json(const HistoryEntry& entry) {
  Report fields = Report::array();
  for (const FieldChange& change : changed_fields(entry)) fields.push_back(field_name(change.path));
  Report json = {{"collection", shown_path(entry.collection)},
                 {"id", entry.id ? Report(entry.id->text()) : Report()},
                 {"kind", kind_name(entry.kind)},
                 {"fields", std::move(fields)}};
  if (entry.kind == ChangeKind::kMove) {
    const auto [from, to] = ends_of_move(entry);
    json.update({{"from", from}, {"to", to}});
  }
  return json;
}

std::string diff_json_of(const HistoryEntry& entry) {
  // As text, since a Report would round a long number.
  const auto member = [](std::string_view key, std::optional<std::string_view> json) {
    return json ? fmt::format(R"(,"{}":{})", key, on_one_line(*json, Dialect::kStored)) : "";
  };
  std::string diff;
  for (const FieldChange& change : changed_fields(entry))
    diff +=
        fmt::format(R"({}{{"field":{}{}{}}})", diff.empty() ? "" : ",", json_text(field_name(change.path)),
                    member("before", change.before), member("after", change.after));
  return '[' + diff + ']';
}

std::string change_title(const HistoryEntry& entry) {
  if (entry.kind != ChangeKind::kMove) return fmt::format("{} {}", kind_name(entry.kind), entry.shown_path());
  const auto [from, to] = ends_of_move(entry);
  return fmt::format("move {} {} {}", entry.shown_path(), entry.before ? "to" : "from",
                     entry.before ? to : from);
}

std::string painted_line(Colour colour, std::string_view code, std::string_view text) {
  if (colour == Colour::kPlain) return printable(text) + '\n';
  return fmt::format("\x1b[{}m{}\x1b[m\n", code, printable(text));
}

std::string diff_text(const HistoryEntry& entry, Colour colour) {
  std::string text = painted_line(colour, "1", change_title(entry));
  if (entry.provenance.counterpart) return text;
  const auto changes = diff_of(entry);
  if (!changes) return text + "(one of the two versions is corrupt)\n";
  if (changes->empty() && entry.kind == ChangeKind::kUpdate)
    return text + "(only comments or spelling changed)\n";
  for (const FieldChange& change : *changes) text += field_diff(change, colour);
  return text;
}

}  // namespace storhfs
