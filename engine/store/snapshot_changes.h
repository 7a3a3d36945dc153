#pragma once

#include "engine/store/store.h"

namespace storhfs {

/// What a copy of an old snapshot needs, to become a copy of a new one.
struct SnapshotChanges {
  /// As the mount shows them: all directories and descriptions, and the records and directories that were
  /// added, changed or removed.
  std::vector<std::string> paths;
  bool any_has_an_acl = false;
};

/// The paths of a snapshot's directories and descriptions, but for its top. Empty unless the caller may list
/// them.
std::optional<std::vector<std::string>> directories_of_snapshot(const Caller& caller, Store& live,
                                                                const std::string& name);

/// Takes the snapshot `title` in the place of `old_name`, without a stat for each document. The result is
/// empty if only a pass over everything can tell what has changed, or the caller may not be told.
std::optional<SnapshotChanges> renew_snapshot(const Caller& caller, Store& live, const std::string& old_name,
                                              const std::string& title);

}  // namespace storhfs
