#pragma once

#include "fusefs/commands/change_text.h"
#include "fusefs/commands/task.h"

namespace storhfs {

/// Prints what an undo does, as text or as one JSON object.
class UndoReport {
 public:
  explicit UndoReport(const TaskRequest& request)
      : as_json_(request.has("json")), is_dry_run_(request.has("dry-run")) {}

  void begin(const std::vector<OperationPtr>& operations, TaskOutput& output) const;
  /// `change` is what the undo itself has done to a record.
  void changed(const HistoryEntry& change, TaskOutput& output);
  void needless() { ++needless_; }
  void skipped(const HistoryEntry& entry, const std::string& reason, TaskOutput& output);
  void end(const Operation& undo, TaskOutput& output) const;

 private:
  bool as_json_;
  bool is_dry_run_;
  std::uint64_t changed_ = 0;
  std::uint64_t needless_ = 0;
  TaskJson skipped_ = TaskJson::array();
};

}  // namespace storhfs
