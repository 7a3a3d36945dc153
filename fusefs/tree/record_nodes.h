#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/collection/collection.h"
#include "engine/query/field_cache.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/store_directory.h"
#include "fusefs/tree/volume.h"

namespace storhfs {

class PrivateFile;

/// Where and how a record is shown.
struct Showing {
  const Presentation& presentation;
  /// kNone in the collection's own directory.
  NodeId view = NodeId::kNone;
};

/// Hands out the nodes of one directory's records, and takes them back when the records change.
///
/// A node stands for one version, shared by all who look it up. If the record is replaced between a lookup
/// and an open, the open fails with ESTALE and the kernel looks it up again, but only once. So the record is
/// then *kept private* for a while: each lookup gets a private node that already holds the content, and whose
/// open therefore cannot fail. A writer is sent back in the same way, to get a node that no reader has.
///
/// The kernel is never told to remember that a name is missing. Two versions within one tick of the
/// filesystem's clock can have the same stat, so in a polled directory a young version gets a private node
/// too.
class RecordNodes : Pinned {
 public:
  struct Freshness {
    std::optional<Duration> ttl;
    bool use_cache = true;
    /// Whether the kernel keeps the names that it has been given, until we drop them.
    bool names_last = true;
  };

  explicit RecordNodes(StoreDirectory& directory);

  /// Gives the entry of a private node.
  using PrivateEntry = FunctionRef<std::optional<Entry>()>;

  std::optional<Entry> lookup(const Caller& caller, const RecordId& id, const Showing& showing,
                              PrivateEntry private_entry);
  /// For a listing of so many records.
  [[nodiscard]] Freshness freshness_for(std::size_t records) const;
  /// Gives no node that the kernel has already.
  std::optional<Entry> list(Collection& collection, const RecordId& id, const Showing& showing,
                            bool with_node, const Freshness& freshness);

  /// For a listing. Without a node it has only the type and the inode.
  [[nodiscard]] Entry name_alone(const RecordId& id, const Presentation& presentation) const;

  /// Makes the kernel come back for a private node.
  [[noreturn]] void retry_privately(const Caller& caller, NodeId node, const RecordId& id);
  /// Whether this caller was told so for this node, and has come back to it without a lookup. That happens to
  /// an open of /proc/self/fd/N, which has no name to look up. True only once, since the caller's next call
  /// may come by a name that the kernel has yet to drop.
  [[nodiscard]] bool take_retry(const Caller& caller, NodeId node, const RecordId& id);
  /// Makes the next take_retry() true.
  void expect_retry(const Caller& caller, NodeId node, const RecordId& id);

  /// A writer that has only a descriptor on a shared node cannot be sent to a private one. `file` then stands
  /// in for the node, for as long as it lives.
  void set_stand_in(NodeId node, const std::shared_ptr<PrivateFile>& file);
  [[nodiscard]] std::shared_ptr<PrivateFile> stand_in(NodeId node);
  /// Makes a shared node that nobody else reads stand for another version.
  void restate(NodeId node, const RecordId& id, const FileStat& stat);
  /// For a writer: the record is kept private while the result is held.
  std::shared_ptr<void> keep_private(const RecordId& id) { return prolong_private_period(id, std::nullopt); }
  /// What the node shows. Null if the store has another version now.
  [[nodiscard]] ContentPtr content_of(NodeId node, const RecordVersion& version,
                                      const Presentation& presentation, Collection& collection);
  /// Whether the mount shows something else than the store has.
  [[nodiscard]] bool is_pending(const RecordId& id) const;

  /// Moves whenever an entry that was made earlier may be out of date.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] FieldCache& field_cache() const { return *field_cache_; }

  void apply(const DirectoryChange& change);
  void invalidate(const RecordId& id);

 private:
  struct PrivatePeriod {
    Instant until;
    std::set<std::pair<pid_t, NodeId>> sent_back;
    std::shared_ptr<void> token = std::make_shared<char>();
  };

  /// Calls `unshared` for a version that stat cannot tell from its successor, or that cannot be presented.
  std::optional<Entry> shared_entry(Collection& collection, const RecordId& id, const Showing& showing,
                                    const Freshness& freshness, PrivateEntry unshared);
  std::optional<MetadataCache::Cache::Item> attributes_of(Collection& collection, const RecordId& id,
                                                          const Presentation& presentation,
                                                          const Freshness& freshness);
  /// Whether a backing file with `stat` is the version that the node stands for.
  bool still_shows(NodeId node, const RecordVersion& version, const Presentation& presentation,
                   FileStat stat);
  void drop_name(NodeId shown_in, const RecordId& id);
  bool may_share(Collection& collection, const RecordId& id, pid_t looker = -1);
  MetadataCache::Space space_of(const Presentation& presentation);
  std::vector<MetadataCache::Space> presented_spaces();
  void forget_attributes(const RecordId& id);
  std::shared_ptr<void> prolong_private_period(const RecordId& id,
                                               std::optional<std::pair<pid_t, NodeId>> sent_back);
  void recheck(FunctionRef<bool(const RecordId&)> doubtful);
  /// `looker` is the thread that is looking the record up, and so is no longer sent back.
  bool is_kept_private(const RecordId& id, pid_t looker);
  void share_again_when_due(const RecordId& id);

  StoreDirectory& directory_;
  const Volume& volume_;
  std::shared_ptr<FieldCache> field_cache_ = std::make_shared<FieldCache>(volume_.caches.fields);
  MetadataCache* metadata_;
  MetadataCache::Space space_;

  std::atomic<std::uint64_t> changes_ = 0;

  Mutex mutex_;
  std::unordered_map<RecordId, PrivatePeriod> private_periods_ GUARDED_BY(mutex_);
  std::map<NodeId, std::weak_ptr<PrivateFile>> stand_ins_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
  std::deque<std::pair<Presentation, MetadataCache::Space>> presented_spaces_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
