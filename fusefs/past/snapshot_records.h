#pragma once

#include "engine/store/store.h"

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

}  // namespace storhfs
