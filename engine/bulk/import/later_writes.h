#pragma once

#include "engine/bulk/bulk_target.h"
#include "engine/format/id_index.h"

namespace storhfs {

/// Tells which records others have written or removed since a moment. It never waits for a lock. Not
/// thread-safe.
class LaterWrites : Pinned {
 public:
  /// The moment is now.
  explicit LaterWrites(BulkTarget& target) : target_(target), since_(target.root().os().wall_time()) {}

  /// Notes what a site has. Of documents, `only` these if it is set.
  void take_stock(const Site& site, const std::optional<std::vector<RecordId>>& only);
  [[nodiscard]] bool has_changed(CollectionWriter& engine, const RecordId& id) const;
  /// Under the lock.
  void add_own_write(CollectionWriter& engine, const RecordId& id, const Outcome& outcome);
  [[nodiscard]] std::size_t bytes() const { return known_.bytes(); }

 private:
  struct Known {
    RecordId id;
    /// A listing gives only a document's inode number, and that may be used again.
    bool is_inode = false;
    std::uint64_t stamp = 0;
  };

  /// Empty if the store lacks the record.
  [[nodiscard]] std::optional<std::uint64_t> stamp_now(CollectionWriter& engine, const RecordId& id) const;
  [[nodiscard]] std::vector<Known> list_documents(const std::string& collection) const;

  BulkTarget& target_;
  WallTime since_;
  SortedById<Known, &Known::id> known_;
  /// What the mount had pending at that moment, which is no later write once it lands. Null for a removal.
  std::map<RecordId, ContentPtr> pending_;
};

}  // namespace storhfs
