#pragma once

#include <deque>
#include "fusefs/tree/record_nodes.h"

namespace storhfs {

/// Makes the entries of one listing, at the least cost to the kernel, and some of them ahead of time. Not
/// thread-safe.
class EntrySource : Pinned {
 public:
  EntrySource(DirectoryNode& directory, bool names_only);
  ~EntrySource() { drop_prepared(); }

  /// Empty to leave the record out.
  std::optional<Entry> take(Collection& collection, const RecordId& id, bool with_node);
  /// Worth doing only while this holds.
  [[nodiscard]] bool is_costly() const { return !names_only_ && !ttl_; }
  void prepare(Collection& collection, std::span<const RecordId> ids);
  /// Whether a record has gone by, since this was last asked, for which the kernel has no node.
  bool left_out_node() { return std::exchange(left_out_node_, false); }

 private:
  std::optional<Entry> make(Collection& collection, const RecordId& id, bool with_node);
  void drop_prepared();

  DirectoryNode& directory_;
  bool names_only_;
  std::optional<Duration> ttl_;
  std::optional<bool> worth_caching_;
  bool left_out_node_ = false;
  std::deque<std::pair<RecordId, std::optional<Entry>>> prepared_;
  std::uint64_t prepared_at_ = 0;
};

}  // namespace storhfs
