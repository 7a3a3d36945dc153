#pragma once

#include "engine/history/history_reader.h"
#include "engine/history/history_scope.h"
#include "engine/store/directory_writer.h"

namespace storhfs {

/// The history of a scope as the mount shows it to one caller: with the removals that are still in their
/// delay, and without what the caller may not read. Not thread-safe.
class VisibleHistory {
 public:
  using Found = HistoryReader::Found;

  /// `pending` are the removals in their delay. They must be listed first, because a removal reaches the
  /// history before it stops being pending.
  VisibleHistory(Workspace& workspace, HistoryScope scope, std::vector<HistoryEntry> pending = {});

  [[nodiscard]] const HistoryScope& scope() const { return scope_; }
  [[nodiscard]] HistoryReader& reader() { return *reader_; }

  /// The caller must have had the right to read the record at the time of the change, and must have it now.
  [[nodiscard]] bool may_read(const Caller& caller, const HistoryEntry& entry) const;
  /// Empty unless it is in the scope and the caller may read it.
  [[nodiscard]] std::optional<HistoryEntry> load(const Caller& caller, const Found& found);
  /// The changes that may be in the scope, newest first. Markers are left out.
  [[nodiscard]] std::vector<Found> changes();

 private:
  Workspace* workspace_;
  HistoryScope scope_;
  std::unique_ptr<HistoryReader> reader_;
  mutable std::map<std::string, DirectoryWriter> ledgers_;
};

}  // namespace storhfs
