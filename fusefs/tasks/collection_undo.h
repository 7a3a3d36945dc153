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
  /// The keys of the records that it has taken back so far, or would have.
  std::unordered_set<std::uint64_t> back;
};

/// Takes changes back in one collection, for one request. It makes the collection again if that is gone. Each
/// function sets the result of what it is given, or throws LockBusy before any record has changed.
class CollectionUndo : Pinned {
 public:
  CollectionUndo(const Caller& caller, const TaskServices& services, VisibleHistory& history,
                 const UndoRules& rules, std::string collection);

  /// Under one hold of the lock.
  void undo_records(std::span<RecordUndo> undos, AfterRefusal after_refusal);
  /// Only plans them.
  void foresee(std::span<RecordUndo> undos);
  /// The same, and it refuses those whose unique values would not be free once all are back.
  void foresee_together(std::span<RecordUndo> undos);
  void undo_description(RecordUndo& undo);
  /// How the version that `change` has brought back breaks the schema; empty if it does not.
  [[nodiscard]] std::string schema_warning(const HistoryEntry& change);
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
  /// As much of `wanted` as the keepers of its entries could give a file in `directory` themselves.
  [[nodiscard]] Ownership vouched(Ownership wanted, const std::set<uid_t>& keepers,
                                  const std::string& directory) const;
  [[nodiscard]] Mutation mutation_for(const RecordUndo& undo, const RecordId& id) const;
  void refuse_clashes(CollectionWriter* engine, std::span<RecordUndo> undos) const;
  void commit(const Caller& holder, std::span<RecordUndo> undos, AfterRefusal after_refusal);

  const Caller& caller_;
  const TaskServices& services_;
  VisibleHistory& history_;
  const UndoRules& rules_;
  std::string collection_;
  std::map<std::string, std::shared_ptr<DirectoryNode>> directories_;
};

}  // namespace storhfs
