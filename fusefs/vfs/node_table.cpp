#include "fusefs/vfs/node_table.h"

#include <cerrno>

#include "engine/util/error.h"
#include "engine/util/hash.h"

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

std::optional<std::uint32_t> NodeTable::Shard::find_current(std::uint64_t hash, NodeId parent,
                                                            const RecordId& id, std::optional<NodeId> view) {
  Slab<Slot>* all = &slots;  // The analysis cannot see that the lambda runs under the lock.
  return current.find(hash, [&](std::uint32_t index) {
    const auto& version = std::get<RecordVersion>((*all)[index].target);
    return version.parent == parent && version.id == id && view.value_or(version.view) == version.view;
  });
}

void NodeTable::Shard::supersede(std::uint64_t hash, std::uint32_t index) {
  slots[index].current = false;
  current.erase(hash, index);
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
  while (true) {
    const NodeId known = node->id_;
    Shard& shard =
        shard_of(known != NodeId::kNone ? static_cast<std::uint64_t>(known)
                                        : std::hash<Node*>()(node.get()) / alignof(std::max_align_t));
    const Lock lock(shard.mutex);
    if (node->id_ != known) continue;
    if (Slot* slot = shard.find(known)) {
      ++slot->lookups;
    } else {
      node->id_ = id_of(shard, shard.add(node));
    }
    return node->id_;
  }
}

bool NodeTable::hand_on(Node& node, std::shared_ptr<Node> successor) {
  const NodeId known = node.id_;
  Shard& shard = shard_of(static_cast<std::uint64_t>(known));
  const Lock lock(shard.mutex);
  Slot* slot = shard.find(known);
  NodeId none = NodeId::kNone;
  if (slot == nullptr || !successor->id_.compare_exchange_strong(none, known)) return false;
  node.id_ = NodeId::kNone;
  std::get<std::shared_ptr<Node>>(slot->target).swap(successor);
  return true;
}

NodeId NodeTable::remember(const RecordVersion& version, bool* superseded) {
  const std::uint64_t hash = record_key_hash(version.parent, version.id);
  Shard& shard = shard_of(hash);
  const Lock lock(shard.mutex);
  if (const auto known = shard.find_current(hash, version.parent, version.id, version.view)) {
    if (std::get<RecordVersion>(shard.slots[*known].target).stat.same_version(version.stat)) {
      ++shard.slots[*known].lookups;
      return id_of(shard, *known);
    }
    shard.supersede(hash, *known);
    if (superseded != nullptr) *superseded = true;
  }
  const std::uint32_t index = shard.add(version);
  shard.slots[index].current = true;
  shard.current.insert(hash, index);
  return id_of(shard, index);
}

void NodeTable::forget(NodeId node, std::uint64_t lookups) {
  Slot dropped;
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  Slot* slot = shard.find(node);
  if (slot == nullptr) return;
  slot->lookups -= std::min(lookups, slot->lookups);
  if (slot->lookups > 0) return;
  if (const auto* version = std::get_if<RecordVersion>(&slot->target); version == nullptr) {
    std::get<std::shared_ptr<Node>>(slot->target)->id_ = NodeId::kNone;
  } else if (slot->current) {
    shard.supersede(record_key_hash(version->parent, version->id), slot_index(node));
  }
  dropped = shard.slots.take(slot_index(node));
}

NodeTable::Target NodeTable::find(NodeId node) {
  if (node == NodeId::kRoot) return root_;
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  const Slot* slot = shard.find(node);
  if (slot == nullptr) throw Error(ESTALE, "unknown node");
  return slot->target;
}

std::shared_ptr<Node> NodeTable::find_directory(NodeId node) {
  if (node == NodeId::kRoot) return root_;
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  const Slot* slot = shard.find(node);
  return slot != nullptr ? std::get<std::shared_ptr<Node>>(slot->target) : nullptr;
}

std::vector<NodeId> NodeTable::supersede(NodeId parent, const RecordId& id) {
  std::vector<NodeId> directories;
  const std::uint64_t hash = record_key_hash(parent, id);
  Shard& shard = shard_of(hash);
  const Lock lock(shard.mutex);
  while (const auto known = shard.find_current(hash, parent, id, std::nullopt)) {
    directories.push_back(std::get<RecordVersion>(shard.slots[*known].target).shown_in());
    shard.supersede(hash, *known);
  }
  return directories;
}

void NodeTable::restate(NodeId node, const FileStat& stat) {
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  if (Slot* slot = shard.find(node)) std::get<RecordVersion>(slot->target).stat = stat;
}

bool NodeTable::has_current(NodeId parent, const RecordId& id, NodeId view) {
  const std::uint64_t hash = record_key_hash(parent, id);
  Shard& shard = shard_of(hash);
  const Lock lock(shard.mutex);
  return shard.find_current(hash, parent, id, view).has_value();
}

bool NodeTable::is_current(NodeId node) {
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  const Slot* slot = shard.find(node);
  return slot != nullptr && slot->current;
}

bool NodeTable::note_open(NodeId node) {
  Shard& shard = shard_of(static_cast<std::uint64_t>(node));
  const Lock lock(shard.mutex);
  Slot* slot = shard.find(node);
  return slot != nullptr && !std::exchange(slot->opened, true);
}

void NodeTable::for_each_current(FunctionRef<void(NodeId, const RecordVersion&, bool opened)> visit) {
  for (Shard& shard : shards_) {
    const Lock lock(shard.mutex);
    for (std::uint32_t index = 0; index < shard.slots.limit(); ++index) {
      const Slot* slot = shard.slots.find(index);
      if (slot == nullptr || !slot->current) continue;
      visit(id_of(shard, index), std::get<RecordVersion>(slot->target), slot->opened);
    }
  }
}

std::vector<std::pair<NodeId, RecordId>> NodeTable::unopened_records(NodeId shown_in) {
  std::vector<std::pair<NodeId, RecordId>> found;
  for_each_current([&](NodeId node, const RecordVersion& version, bool opened) {
    if (!opened && version.shown_in() == shown_in) found.emplace_back(node, version.id);
  });
  return found;
}

std::vector<RecordVersion> NodeTable::current_records(NodeId parent,
                                                      FunctionRef<bool(const RecordId&)> matches) {
  std::vector<RecordVersion> found;
  for_each_current([&](NodeId /*node*/, const RecordVersion& version, bool /*opened*/) {
    if (version.parent == parent && matches(version.id)) found.push_back(version);
  });
  return found;
}

std::size_t NodeTable::size() {
  std::size_t total = root_ ? 1 : 0;
  for (Shard& shard : shards_) {
    const Lock lock(shard.mutex);
    total += shard.slots.size();
  }
  return total;
}

void NodeTable::clear() {
  for (Shard& shard : shards_) {
    Slab<Slot> dropped;
    const Lock lock(shard.mutex);
    std::swap(dropped, shard.slots);
    shard.current = {};
  }
  root_.reset();
}

}  // namespace storhfs
