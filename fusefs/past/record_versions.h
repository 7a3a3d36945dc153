#pragma once

#include <map>

#include "engine/store/store.h"
#include "fusefs/past/past_directory.h"

namespace storhfs {

/// Looks up the records that one snapshot has of one collection.
class SnapshotRecords : Pinned {
 public:
  SnapshotRecords(Store& live, const std::string& snapshot, const std::string& collection);

  /// When the snapshot was taken.
  [[nodiscard]] WallTime time() const { return Snapshots::time_of(frozen_.root()); }
  /// Whether it has the collection's directory.
  [[nodiscard]] bool has_directory(const Caller& caller) const;
  /// In whichever state. Null if there is none that the caller may read.
  [[nodiscard]] ContentPtr find(const Caller& caller, const RecordId& id);

 private:
  Store frozen_;
  std::string path_;
  std::vector<std::shared_ptr<Collection>> states_;
};

/// The names of the snapshots that the caller may list.
std::vector<std::string> snapshots_for(const Caller& caller, Store& live);

/// The versions of one record that one caller may read, from the history and from the snapshots. Each is
/// named by a moment at which it was current. Not thread-safe.
class RecordVersions : Pinned {
 public:
  RecordVersions(const Caller& caller, const Volume& volume, const std::string& collection,
                 const RecordId& id);

  /// In time order. A version that equals the one before it is left out.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Null if there is none. It also finds those that names() leaves out.
  [[nodiscard]] ContentPtr open(const Caller& caller, std::string_view name);

 private:
  /// One side of an entry, or a snapshot's record.
  struct Kept {
    std::uint64_t digest = 0;
    std::optional<VisibleHistory::Found> entry;
    std::optional<RecordImage> HistoryEntry::* side = nullptr;
    ContentPtr in_snapshot;
  };

  VisibleHistory history_;
  std::map<std::string, Kept, std::less<>> versions_;
};

}  // namespace storhfs
