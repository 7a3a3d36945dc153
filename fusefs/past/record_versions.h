#pragma once

#include <map>

#include "fusefs/past/mount_history.h"

namespace storhfs {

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
