#pragma once

#include <array>

#include "engine/os/content.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/kernel_cache.h"
#include "fusefs/vfs/limits.h"
#include "fusefs/vfs/node_table.h"

namespace storhfs {

/// Gives the kernel a small record's bytes when its node is first opened, which saves a READ and the GETATTR
/// after it. Thread-safe.
class FirstPages : Pinned {
 public:
  FirstPages(KernelCache& kernel, NodeTable& nodes) : kernel_(kernel), nodes_(nodes) {}

  /// Call it before replying to any open of the node.
  void offer(NodeId node, ContentPtr& content) {
    if (content->stat().size > vfs_limits::kLargestOffered || content->stat().size == 0) return;
    // Storing waits for the pages' locks. Nobody holds those while no open has been answered.
    const Lock lock(mutexes_[static_cast<std::uint64_t>(node) % mutexes_.size()]);
    if (!nodes_.note_open(node)) return;
    content = Content::settled(content);
    kernel_.store_pages(node, content->read_all());
  }

 private:
  KernelCache& kernel_;
  NodeTable& nodes_;
  std::array<Mutex, 16> mutexes_;
};

}  // namespace storhfs
