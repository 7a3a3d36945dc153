#pragma once

#include "engine/history/history_scope.h"
#include "fusefs/commands/services.h"
#include "fusefs/views/view.h"

namespace storhfs {

/// What the PATH of a command names.
struct TaskPath {
  /// As the user wrote it.
  std::string given;
  /// The directory of the mount, without view steps. It need not exist any more.
  std::string directory;
  /// Set for a record, for `.deleted` and for a view.
  std::optional<std::vector<RecordId>> ids;
  std::optional<View> view;
  bool is_description = false;
  /// Whether the mount has it now.
  bool exists = false;

  /// Throws if it names something that has no records, such as a scratch file.
  static TaskPath resolve(const Caller& caller, const TaskServices& services, const Operand& operand);

  [[nodiscard]] HistoryScope scope(const Directory& root) const;
  /// For a task that has found nothing: throws ENOENT if the path may be mistyped.
  void require_known() const;
};

/// Writes the batched saves at and below the scope, so that the history has them.
void flush_saves_in(const Caller& caller, const Volume& volume, const HistoryScope& scope);

}  // namespace storhfs
