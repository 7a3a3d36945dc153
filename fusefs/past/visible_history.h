#pragma once

#include "engine/history/history_reader.h"
#include "engine/history/history_scope.h"
#include "fusefs/tree/volume.h"

namespace storhfs {

/// The history of a scope as the mount shows it to one caller: with the removals that are still in their
/// delay, and without what the caller may not read. Not thread-safe.
class VisibleHistory : Pinned {
 public:
  using Found = HistoryReader::Found;

  VisibleHistory(const Volume& volume, HistoryScope scope);

  [[nodiscard]] const HistoryScope& scope() const { return scope_; }
  [[nodiscard]] HistoryReader& reader() { return reader_; }

  /// The caller must have had the right to read the record at the time of the change, and must have it now.
  [[nodiscard]] bool may_read(const Caller& caller, const HistoryEntry& entry) const;
  /// Empty unless it is in the scope and the caller may read it.
  [[nodiscard]] std::optional<HistoryEntry> load(const Caller& caller, const Found& found);
  /// The changes that may be in the scope, newest first. Marks are left out.
  [[nodiscard]] std::vector<Found> changes();

 private:
  void include_pending_removals();

  const Volume& volume_;
  HistoryScope scope_;
  HistoryReader reader_;
};

/// The attributes with which a kept version shows to someone who may read it.
FileStat stat_of_image(const Caller& caller, const RecordImage& image, WallTime written);

}  // namespace storhfs
