#include "fusefs/core/node_table.h"

#include <cerrno>

#include "engine/base/error.h"
#include "engine/base/hash.h"

namespace storhfs {
namespace {

// A node id is its slot's generation (32 bits), index (28) and shard (4), so finding one takes no search.

std::uint32_t slot_index(NodeId node) { return static_cast<std::uint32_t>(node) >> 4U; }

std::uint64_t record_key_hash(NodeId parent, const RecordId& id) {
  return strong_hash(id.bytes(), static_cast<std::uint64_t>(parent));
}

}  // namespace

std::uint32_t NodeTable::Shard::add(Target target) {
  if (++generation == 0) ++generation;
  return slots.add({.target = std::move(target), .lookups = 1, .generation = generation});
}

NodeTable::Slot* NodeTable::Shard::find(NodeId node) {
  Slot* slot = slots.find(slot_index(node));
  return slot != nullptr && slot->generation == static_cast<std::uint64_t>(node) >> 32U ? slot : nullptr;
}

/// The link that leads to the record's slot, or that ends its chain.
std::uint32_t& NodeTable::Shard::link_to(std::uint64_t hash, NodeId parent, const RecordId& id) {
  std::uint32_t* link = &chains[(hash >> kShardBits) & (chains.size() - 1)];
  for (; *link != kEnd; link = &slots[*link].next) {
    const auto& version = std::get<RecordVersion>(slots[*link].target);
    if (version.parent == parent && version.id == id) break;
  }
  return *link;
}

void NodeTable::Shard::unchain(std::uint32_t& link) {
  if (link != kEnd) link = std::exchange(slots[link].next, kUnchained);
}

void NodeTable::Shard::fit_chains() {
  if (slots.size() <= chains.size() && slots.size() + 1 >= chains.size() / 8) return;
  const auto old = std::exchange(chains, std::vector(std::bit_ceil(slots.size() + 1), kEnd));
  for (std::uint32_t index : old) {
    while (index != kEnd) {
      Slot& slot = slots[index];
      const auto& version = std::get<RecordVersion>(slot.target);
      auto& head = chains[(record_key_hash(version.parent, version.id) >> kShardBits) & (chains.size() - 1)];
      index = std::exchange(slot.next, std::exchange(head, index));
    }
  }
}

NodeId NodeTable::id_of(Shard& shard, std::uint32_t index) const {
  return NodeId{std::uint64_t{shard.slots[index].generation} << 32U | std::uint64_t{index} << kShardBits |
                static_cast<std::uint64_t>(&shard - shards_.data())};
}

void NodeTable::set_root(std::shared_ptr<Node> root) {
  root_ = std::move(root);
  root_->id_ = NodeId::kRoot;
}

NodeId NodeTable::remember(const std::shared_ptr<Node>& node) {
  Shard& shard = shard_of(std::hash<Node*>()(node.get()) / alignof(std::max_align_t));
  const std::scoped_lock lock(shard.mutex);
  if (Slot* slot = shard.find(node->id_)) {
    ++slot->lookups;
  } else {
    node->id_ = id_of(shard, shard.add(node));
  }
  return node->id_;
}

NodeId NodeTable::remember(const RecordVersion& version) {
  const std::uint64_t hash = record_key_hash(version.parent, version.id);
  Shard& shard = shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  std::uint32_t& link = shard.link_to(hash, version.parent, version.id);
  if (link != kEnd && std::get<RecordVersion>(shard.slots[link].target).stat.same_version(version.stat)) {
    ++shard.slots[link].lookups;
    return id_of(shard, link);
  }
  shard.unchain(link);
  const std::uint32_t index = shard.add(version);
  shard.slots[index].next = std::exchange(link, index);
  shard.fit_chains();
  return id_of(shard, index);
}

void NodeTable::forget(NodeId node, std::uint64_t lookups) {
  Slot dropped;
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const std::scoped_lock lock(shard.mutex);
  Slot* slot = shard.find(node);
  if (slot == nullptr) return;
  slot->lookups -= std::min(lookups, slot->lookups);
  if (slot->lookups > 0) return;
  if (const auto* version = std::get_if<RecordVersion>(&slot->target); version == nullptr) {
    std::get<std::shared_ptr<Node>>(slot->target)->id_ = NodeId::kNone;
  } else if (slot->next != kUnchained) {
    shard.unchain(shard.link_to(record_key_hash(version->parent, version->id), version->parent, version->id));
  }
  dropped = shard.slots.take(slot_index(node));
  shard.fit_chains();
}

NodeTable::Target NodeTable::find(NodeId node) {
  if (node == NodeId::kRoot) return root_;
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const std::scoped_lock lock(shard.mutex);
  const Slot* slot = shard.find(node);
  if (slot == nullptr) throw Error(ESTALE, "unknown node");
  return slot->target;
}

void NodeTable::supersede(NodeId parent, const RecordId& id) {
  const std::uint64_t hash = record_key_hash(parent, id);
  Shard& shard = shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  shard.unchain(shard.link_to(hash, parent, id));
}

std::vector<RecordVersion> NodeTable::current_records(NodeId parent,
                                                      FunctionRef<bool(const RecordId&)> matches) {
  std::vector<RecordVersion> found;
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (std::uint32_t index = 0; index < shard.slots.limit(); ++index) {
      const Slot* slot = shard.slots.find(index);
      if (slot == nullptr || slot->next == kUnchained) continue;
      const auto& version = std::get<RecordVersion>(slot->target);
      if (version.parent == parent && matches(version.id)) found.push_back(version);
    }
  }
  return found;
}

std::size_t NodeTable::size() {
  std::size_t total = root_ ? 1 : 0;
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    total += shard.slots.size();
  }
  return total;
}

void NodeTable::clear() {
  for (Shard& shard : shards_) {
    Slab<Slot> dropped;
    const std::scoped_lock lock(shard.mutex);
    std::swap(dropped, shard.slots);
    shard.chains = {kEnd};
  }
  root_.reset();
}

}  // namespace storhfs
