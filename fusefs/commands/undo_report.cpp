#include "fusefs/commands/undo_report.h"

#include <fmt/format.h>

#include "engine/format/record_diff.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

std::string undone_text(const HistoryEntry& change, bool is_dry_run) {
  const std::string path = shown_path_of(change);
  if (!change.before) return fmt::format("{} {}", is_dry_run ? "would restore" : "restored", path);
  if (!change.after) return fmt::format("{} {}", is_dry_run ? "would remove" : "removed", path);
  if (change.before->state != change.after->state)
    return fmt::format("{} {} back to {}/", is_dry_run ? "would move" : "moved", path, change.after->state);
  const std::string fields =
      field_names(paths_of(changed_fields(change).value_or(std::vector<FieldChange>())));
  return fmt::format("{} {}{}{}", is_dry_run ? "would revert" : "reverted", path, fields.empty() ? "" : ": ",
                     fields);
}

}  // namespace

void UndoReport::begin(const std::vector<OperationPtr>& operations, TaskOutput& output) const {
  TaskJson ids = TaskJson::array();
  for (const OperationPtr& operation : operations) {
    ids.push_back(text_of(operation->id));
    if (!as_json_) output.line((is_dry_run_ ? "would undo " : "undoing ") + operation_text(*operation));
  }
  if (as_json_)
    output.write(fmt::format(R"({{"dry_run":{},"undoes":{},"changes":[)", is_dry_run_, json_text(ids)));
}

void UndoReport::changed(const HistoryEntry& change, TaskOutput& output) {
  if (as_json_) {
    output.write((changed_ == 0 ? "\n  " : ",\n  ") + json_text(change_json(change)));
  } else {
    output.line(undone_text(change, is_dry_run_));
  }
  ++changed_;
}

void UndoReport::skipped(const HistoryEntry& entry, const std::string& reason, TaskOutput& output) {
  output.complain(
      fmt::format("{} {}: {}", is_dry_run_ ? "would skip" : "skipped", shown_path_of(entry), reason));
  output.fail();
  skipped_.push_back({{"collection", shown_path(entry.collection)},
                      {"id", entry.id ? TaskJson(entry.id->text()) : TaskJson()},
                      {"reason", reason}});
}

void UndoReport::end(const Operation& undo, TaskOutput& output) const {
  const bool has_changed = changed_ > 0 && !is_dry_run_;
  if (as_json_) {
    output.write(fmt::format("],\n\"skipped\":{},\"op\":{}}}\n", json_text(skipped_),
                             json_text(has_changed ? TaskJson(text_of(undo.id)) : TaskJson())));
    return;
  }
  std::string text =
      fmt::format("{} {}", is_dry_run_ ? "would take back" : "took back", counted(changed_, "change"));
  if (needless_ > 0) text += fmt::format(", {} needless", needless_);
  if (!skipped_.empty()) text += fmt::format(", {} skipped", skipped_.size());
  output.line(has_changed ? fmt::format("{}, as operation {}", text, text_of(undo.id)) : text);
}

}  // namespace storhfs
