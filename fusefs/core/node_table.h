#pragma once

#include <array>
#include <mutex>
#include <variant>

#include "engine/base/function_ref.h"
#include "fusefs/core/node.h"
#include "fusefs/core/slab.h"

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
  NodeId remember(const RecordVersion& version);
  void forget(NodeId node, std::uint64_t lookups);

  /// Throws ESTALE for a node that the kernel cannot know.
  [[nodiscard]] Target find(NodeId node);

  /// Makes the record's next lookup get a new node, even if stat shows no difference.
  void supersede(NodeId parent, const RecordId& id);
  /// The records of `parent` that have nodes and have not been superseded.
  [[nodiscard]] std::vector<RecordVersion> current_records(NodeId parent,
                                                           FunctionRef<bool(const RecordId&)> matches);

  [[nodiscard]] std::size_t size();
  /// Drops every node, as an unmount does.
  void clear();

 private:
  static constexpr unsigned kShardBits = 4;
  static constexpr std::uint32_t kEnd = ~std::uint32_t{0};
  static constexpr std::uint32_t kUnchained = kEnd - 1;

  struct Slot {
    Target target;
    std::uint64_t lookups = 0;
    std::uint32_t generation = 0;     // Tells this use of the slot from earlier ones.
    std::uint32_t next = kUnchained;  // In the hash chain of current records.
  };

  struct alignas(64) Shard {
    std::mutex mutex;  // Guards all below. No node is destroyed under it.
    Slab<Slot> slots;
    std::vector<std::uint32_t> chains = {kEnd};
    std::uint32_t generation = 0;

    std::uint32_t add(Target target);
    Slot* find(NodeId node);
    std::uint32_t& link_to(std::uint64_t hash, NodeId parent, const RecordId& id);
    void unchain(std::uint32_t& link);
    void fit_chains();
  };

  Shard& shard_of(std::uint64_t bits) { return shards_[bits % shards_.size()]; }
  NodeId id_of(Shard& shard, std::uint32_t index) const;

  std::shared_ptr<Node> root_;
  std::array<Shard, 1U << kShardBits> shards_;
};

}  // namespace storhfs
