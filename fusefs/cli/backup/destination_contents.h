#pragma once

#include "fusefs/cli/backup/destination.h"
#include "fusefs/cli/backup/snapshot_contents.h"

namespace storhfs {

/// What a destination has, beside a snapshot.
struct DestinationContents {
  /// What the snapshot lacks, without what is inside a directory that it lacks.
  std::vector<std::string> extras;
  /// How many of the snapshot's records each directory has.
  std::map<std::string, std::uint64_t, std::less<>> shared;
  /// Those of the snapshot's corrupt records of which it has a copy. Sorted.
  std::vector<std::string> outdated;
  /// The paths of all manifests in it.
  std::vector<std::string> manifests;
  bool has_records = false;
  /// Jobs come and go, and so do not tell one store from another.
  bool has_lasting_records = false;

  static DestinationContents of(BackupDestination& destination, const SnapshotContents& snapshot);
};

}  // namespace storhfs
