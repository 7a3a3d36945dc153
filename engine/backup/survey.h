#pragma once

#include "engine/backup/inventory.h"
#include "engine/backup/manifest.h"
#include "engine/store/store.h"

namespace storhfs {

/// What must be known of a snapshot before it is copied.
struct SnapshotSurvey {
  enum class Depth : std::uint8_t {
    kNames,
    /// It also reads each document that may have changed, to find the corrupt ones and the ACLs.
    kRecords,
  };

  /// What is known from the snapshot whose place this one has taken.
  struct Earlier {
    Inventory inventory;
    AddedDocuments added;
  };

  Inventory inventory;
  /// For a copy of all that is in the inventory.
  Manifest manifest;
  /// The manifest tells of every collection, so it is for those who may list them all.
  Ownership manifest_rights;
  /// Why a copy may lack records. The manifest then says that it is unfinished.
  std::vector<std::string> problems;
  /// Those that rights depend on. A copy that gets another group would let the wrong people in.
  std::set<gid_t> groups;
  /// Whether a document was saved after `copied_at` with an mtime that may be that of its copy.
  bool has_backdated = false;

  /// Of `top` and all below it. `earlier` may be null. `copied_at` is the time in an earlier manifest.
  static SnapshotSurvey of(const Caller& caller, Store& snapshot, const std::string& top, Depth depth,
                           const Earlier* earlier, std::string_view copied_at);
};

}  // namespace storhfs
