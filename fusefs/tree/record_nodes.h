#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "engine/collection/collection.h"
#include "fusefs/tree/context.h"

namespace storhfs {

class DirectoryNode;

/// Hands out the nodes of one directory's records, and takes them back when the records change.
///
/// A node stands for one version, shared by all who look it up. If the record is replaced between a lookup
/// and an open, the open fails with ESTALE and the kernel looks it up again, but only once. So the record is
/// then *contested* for a while: each lookup gets a private node that already holds the content, and whose
/// open therefore cannot fail. A writer is sent back in the same way, to get a node that no reader has.
class RecordNodes : Pinned {
 public:
  static constexpr Duration kContestTime = std::chrono::seconds(5);

  struct Freshness {
    std::optional<Duration> ttl;
    bool use_cache = true;
  };

  explicit RecordNodes(DirectoryNode& directory);

  std::optional<Entry> lookup(const Caller& caller, const RecordId& id);
  std::optional<Entry> list(Collection& collection, const RecordId& id, bool with_node,
                            const Freshness& freshness);

  /// Makes the kernel come back for a private node.
  [[noreturn]] void retry_privately(const Caller& caller, NodeId node, const RecordId& id);
  /// Whether this caller was told so for this node, and has come back to it all the same.
  [[nodiscard]] bool is_retry(const Caller& caller, NodeId node, const RecordId& id);

  /// For a writer: the record stays contested while the result is held.
  std::shared_ptr<void> keep_contested(const RecordId& id) { return contest(id, std::nullopt); }
  /// Whether a backing file with `stat` is the version that the node stands for.
  [[nodiscard]] bool still_shows(NodeId node, const RecordVersion& version, const FileStat& stat);
  /// Whether the mount shows something else than the store has.
  [[nodiscard]] bool is_pending(const RecordId& id) const;

  /// Moves whenever an entry that was made earlier may be out of date.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  void apply(const DirectoryChange& change);
  void invalidate(const RecordId& id);

 private:
  struct Contest {
    Instant until;
    std::set<std::pair<pid_t, NodeId>> sent_back;
    std::shared_ptr<void> token = std::make_shared<char>();
  };

  std::optional<Entry> shared_entry(Collection& collection, const RecordId& id, const Freshness& freshness);
  std::optional<MetadataCache::Cache::Item> attributes_of(Collection& collection, const RecordId& id,
                                                          const Freshness& freshness);
  bool may_share(Collection& collection, const RecordId& id);
  std::shared_ptr<void> contest(const RecordId& id, std::optional<std::pair<pid_t, NodeId>> sent_back);
  void recheck(FunctionRef<bool(const RecordId&)> doubtful);
  bool contested(const RecordId& id);
  void end_contest_when_due(const RecordId& id);

  DirectoryNode& directory_;
  Context& context_;
  MetadataCache::Space space_;

  std::atomic<std::uint64_t> changes_ = 0;

  std::mutex mutex_;
  std::unordered_map<RecordId, Contest> contests_;  // Guarded by mutex_.
};

}  // namespace storhfs
