#pragma once

#include "engine/history/history_entry.h"
#include "engine/json/json_diff.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {

/// One of the ways in which `storhfs history` prints operations.
class HistoryFormat : Pinned {
 public:
  HistoryFormat() = default;
  virtual ~HistoryFormat() = default;

  static std::unique_ptr<HistoryFormat> asked_for(const Arguments& arguments);

  virtual void begin_operation(const Operation& operation, Printer& output) = 0;
  /// `reverted` are the fields to which the application has given their old value back.
  virtual void add_change(const HistoryEntry& entry, const std::vector<FieldPath>& reverted,
                          Printer& output) = 0;
  virtual void end_operation(Printer& output) = 0;
  virtual void end(Printer& /*output*/) {}
};

}  // namespace storhfs
