#pragma once

#include <set>
#include "engine/bulk/bulk_target.h"
#include "engine/bulk/import/later_removals.h"
#include "engine/format/id_index.h"
#include "engine/history/history_reader.h"

namespace storhfs {

/// Tells which records others have written or removed since a moment. It never waits for a lock. Not
/// thread-safe.
class LaterWrites : Pinned {
 public:
  /// The moment is now.
  explicit LaterWrites(BulkTarget& target)
      : target_(target), since_(target.root().os().wall_time()), removals_(target.workspace()) {}

  /// Notes what a site has. Of documents, `only` these if it is set.
  void take_stock(const Site& site, const std::optional<std::vector<RecordId>>& only);
  /// Under the lock, before each batch.
  void look_again(CollectionWriter& engine);
  [[nodiscard]] bool has_changed(CollectionWriter& engine, const RecordId& id);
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

  [[nodiscard]] bool differs_from_stock(CollectionWriter& engine, const RecordId& id) const;
  /// Whether the record is as a change has left it that another mount had pending at that moment.
  [[nodiscard]] bool was_pending_elsewhere(CollectionWriter& engine, const RecordId& id);
  /// Empty if the store lacks the record.
  [[nodiscard]] std::optional<std::uint64_t> stamp_now(CollectionWriter& engine, const RecordId& id) const;
  [[nodiscard]] std::vector<Known> list_documents(const std::string& collection) const;

  BulkTarget& target_;
  WallTime since_;
  LaterRemovals removals_;
  bool has_looked_for_removals_ = false;  // In this batch.
  SortedById<Known, &Known::id> known_;
  /// What the mount had pending at that moment, which is no later write once it lands. Null for a removal.
  std::map<RecordId, ContentPtr> pending_;
  /// For each collection in which another mount had changes pending: the entries that its history had then,
  /// by their records and times.
  std::map<std::string, std::set<std::pair<std::uint64_t, WallTime>>> old_entries_;
  /// The entries that have come since, the newest of each record. Read when first needed.
  std::optional<HistoryReader> reader_;
  std::map<std::uint64_t, HistoryReader::Found> late_entries_;
};

}  // namespace storhfs
