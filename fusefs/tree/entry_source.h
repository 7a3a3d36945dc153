#pragma once

#include <deque>

#include "fusefs/tree/record_nodes.h"

namespace storhfs {

/// Makes the entries of one listing, at the least cost to the kernel, and some of them ahead of time. Not
/// thread-safe.
class EntrySource : Pinned {
 public:
  EntrySource(StoreDirectory& directory, RecordNodes& records)
      : directory_(directory), records_(records), ttl_(directory.ttl()) {}
  ~EntrySource() { drop_prepared(); }

  /// Empty to leave the record out.
  std::optional<Entry> take(Collection& collection, const RecordId& id, bool with_node);
  /// Worth doing only while this holds.
  [[nodiscard]] bool is_costly() const { return !ttl_; }
  void prepare(Collection& collection, std::span<const RecordId> ids);

 private:
  std::optional<Entry> make(Collection& collection, const RecordId& id, bool with_node);
  void drop_prepared();

  StoreDirectory& directory_;
  RecordNodes& records_;

  std::optional<Duration> ttl_;
  std::optional<bool> worth_caching_;

  std::deque<std::pair<RecordId, std::optional<Entry>>> prepared_;
  std::uint64_t prepared_at_ = 0;
};

}  // namespace storhfs
