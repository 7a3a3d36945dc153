#pragma once

#include "fusefs/tasks/record_undo.h"
#include "fusefs/tasks/task.h"

namespace storhfs {

/// How one undo is to go about its work.
struct UndoRules {
  enum class Run : std::uint8_t { kReal, kDry };

  OperationPtr operation;
  OnLaterChange on_later_change = OnLaterChange::kSkip;
  Run run = Run::kReal;
};

/// Takes changes back in one collection, for one request. It makes the collection again if that is gone. Each
/// function sets the result of what it is given, or throws LockBusy before any record has changed.
class CollectionUndo : Pinned {
 public:
  CollectionUndo(const Caller& caller, const TaskServices& services, VisibleHistory& history,
                 const UndoRules& rules, std::string collection);

  /// Under one hold of the lock.
  void undo_records(std::span<RecordUndo> undos, AfterRefusal after_refusal);
  void undo_description(RecordUndo& undo);
  /// Notes in the history what was needless or was skipped for good.
  void mark(std::span<const RecordUndo> undos) const;

 private:
  [[nodiscard]] const Directory& root() const { return services_.top.store().root(); }
  /// The directory in the mount that has the record in this state.
  [[nodiscard]] DirectorySaves& saves_of(const std::string& state);
  /// Null while the directory is no collection.
  [[nodiscard]] std::shared_ptr<CollectionWriter> engine();
  void make_directories(const HistoryEntry& entry);
  void plan(RecordUndo& undo, CollectionWriter* engine);
  /// What a dry run can tell of the commit.
  void rehearse(std::span<RecordUndo> undos, AfterRefusal after_refusal);
  void commit(const Caller& holder, std::span<RecordUndo> undos, AfterRefusal after_refusal);

  const Caller& caller_;
  const TaskServices& services_;
  VisibleHistory& history_;
  const UndoRules& rules_;
  std::string collection_;
  std::map<std::string, std::shared_ptr<DirectoryNode>> directories_;
};

}  // namespace storhfs
