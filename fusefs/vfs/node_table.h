#pragma once

#include <array>
#include <variant>

#include "engine/util/function_ref.h"
#include "engine/util/hash_index.h"
#include "engine/util/mutex.h"
#include "engine/util/slab.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// The nodes that the kernel knows, each kept until the kernel has forgotten every lookup of it. A million
/// records may be here, so theirs are plain values rather than objects.
class NodeTable : Pinned {
 public:
  using Target = std::variant<RecordVersion, std::shared_ptr<Node>>;

  void set_root(std::shared_ptr<Node> root);

  // Both count one lookup.
  NodeId remember(const std::shared_ptr<Node>& node);
  /// The same node as before, if the version is the same and has not been superseded.
  /// `superseded` is set if it takes the place of another version.
  NodeId remember(const RecordVersion& version, bool* superseded = nullptr);
  void forget(NodeId node, std::uint64_t lookups);
  /// Makes the kernel's inode for `node` stand for `successor`. False unless the kernel knows only the first.
  bool hand_on(Node& node, std::shared_ptr<Node> successor);

  /// Throws ESTALE for a node that the kernel cannot know.
  [[nodiscard]] Target find(NodeId node);
  /// Null if the kernel has forgotten it.
  [[nodiscard]] std::shared_ptr<Node> find_directory(NodeId node);

  /// Makes the record's next lookup get a new node, even if stat shows no difference. Returns the directories
  /// and views that had one.
  std::vector<NodeId> supersede(NodeId parent, const RecordId& id);
  /// Makes a record's node, which must be superseded, stand for another version.
  void restate(NodeId node, const FileStat& stat);
  [[nodiscard]] bool has_current(NodeId parent, const RecordId& id, NodeId view);
  [[nodiscard]] bool is_current(NodeId node);
  /// True the first time for each node.
  bool note_open(NodeId node);
  // Both leave out the nodes that have been superseded.
  [[nodiscard]] std::vector<std::pair<NodeId, RecordId>> unopened_records(NodeId shown_in);
  [[nodiscard]] std::vector<RecordVersion> current_records(NodeId parent,
                                                           FunctionRef<bool(const RecordId&)> matches);

  [[nodiscard]] std::size_t size();
  /// Drops every node, as an unmount does.
  void clear();

 private:
  static constexpr unsigned kShardBits = 4;

  struct Slot {
    Target target;
    std::uint64_t lookups = 0;
    std::uint32_t generation = 0;  // Tells this use of the slot from earlier ones.
    bool current = false;          // A record's node that lookups get.
    bool opened = false;
  };

  struct alignas(64) Shard {
    Mutex mutex;  // No node is destroyed under it.
    Slab<Slot> slots GUARDED_BY(mutex);
    HashIndex current GUARDED_BY(mutex);
    std::uint32_t generation GUARDED_BY(mutex) = 0;

    std::uint32_t add(Target target) REQUIRES(mutex);
    Slot* find(NodeId node) REQUIRES(mutex);
    /// Without `view`, any will do.
    std::optional<std::uint32_t> find_current(std::uint64_t hash, NodeId parent, const RecordId& id,
                                              std::optional<NodeId> view) REQUIRES(mutex);
    void supersede(std::uint64_t hash, std::uint32_t index) REQUIRES(mutex);
  };

  Shard& shard_of(std::uint64_t bits) { return shards_[bits % shards_.size()]; }
  void for_each_current(FunctionRef<void(NodeId, const RecordVersion&, bool opened)> visit);
  NodeId id_of(Shard& shard, std::uint32_t index) const REQUIRES(shard.mutex);

  std::shared_ptr<Node> root_;
  std::array<Shard, 1U << kShardBits> shards_;
};

}  // namespace storhfs
