#pragma once

#include "engine/format/id_index.h"
#include "engine/store/workspace.h"

namespace storhfs {

/// Tells which records others have written or removed since a moment. Not thread-safe.
class LaterWrites : Pinned {
 public:
  /// The moment is now.
  explicit LaterWrites(Workspace& workspace)
      : workspace_(workspace), since_(workspace.root().os().wall_time()) {}

  /// Notes what a site has. A log or a queue needs that to tell any write, and documents to tell a removal.
  void take_stock(const Site& site);
  /// `stored` is what the directory has of the record now.
  [[nodiscard]] bool has_changed(const Site& site, const RecordId& id,
                                 const std::optional<FileStat>& stored) const;
  void add_own_write(const Site& site, const RecordId& id, const FileStat& stat);
  [[nodiscard]] std::size_t bytes() const { return known_.bytes(); }

 private:
  struct Known {
    RecordId id;
    /// 0 for a document that was only listed.
    std::uint64_t stamp = 0;
  };

  Workspace& workspace_;
  WallTime since_;
  SortedById<Known, &Known::id> known_;
};

}  // namespace storhfs
