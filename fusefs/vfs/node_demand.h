#pragma once

#include <atomic>
#include <optional>

#include "engine/format/record_id.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// Tells from a directory's requests whether its readers want more than the names of its records.
///
/// A node costs a stat here and an inode in the kernel, so a listing gives names alone at first. But a lookup
/// for each name costs several times as much as nodes in a listing do. So a listing gives nodes once lookups
/// follow its replies. A reader who has all the names already is helped by a prefetch. Thread-safe.
class NodeDemand : Pinned {
 public:
  /// The records whose nodes the kernel is to get.
  struct Stretch {
    /// Empty for the start.
    std::optional<RecordId> after;
    std::size_t most = 0;
    /// A reader who goes through the records piece by piece has not looked further than this.
    RecordId furthest;
  };

  void note_opened(std::size_t records);
  /// A listing has come to its end.
  void note_listed(bool gave_nodes);
  /// Returns `found`. If a prefetch is due, the kernel must ask for its attributes again, and that request
  /// can wait for the prefetch. A lookup cannot, since it holds a lock on the directory.
  std::optional<Entry> note_lookup(const RecordId& id, std::optional<Entry> found);

  /// Empty unless one is due. end_prefetch() must follow otherwise.
  std::optional<Stretch> begin_prefetch();
  void end_prefetch(bool may_need_another);

  [[nodiscard]] std::uint64_t lookups() const { return lookups_; }
  [[nodiscard]] bool is_prefetching() const { return is_prefetching_; }
  /// Whether the kernel may have the listing in its cache, and few of the nodes.
  [[nodiscard]] bool lacks_nodes() const { return lacks_nodes_; }

 private:
  [[nodiscard]] bool is_due() const REQUIRES(mutex_);

  std::atomic<std::uint64_t> lookups_ = 0;
  std::atomic<bool> is_prefetching_ = false;
  std::atomic<bool> lacks_nodes_ = false;

  Mutex mutex_;
  /// In the last listing; 0 once a prefetch has done all that it can for that listing.
  std::size_t records_ GUARDED_BY(mutex_) = 0;
  // Of the lookups since that listing or the last prefetch.
  std::size_t count_ GUARDED_BY(mutex_) = 0;
  RecordId least_ GUARDED_BY(mutex_);
  RecordId greatest_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
