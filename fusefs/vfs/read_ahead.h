#pragma once

#include <array>

#include "engine/collection/collection.h"
#include "engine/os/content.h"
#include "engine/os/scheduler.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/kernel_cache.h"
#include "fusefs/vfs/limits.h"
#include "fusefs/vfs/node_table.h"
#include "fusefs/vfs/types.h"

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

/// With `zero_open`, notices a scan through a directory's records, and gives the kernel the bytes of those
/// that come next. Programs go by name, or as grep and find do, by inode number. Thread-safe.
class ReadAhead : Pinned {
 public:
  ReadAhead(KernelCache& kernel, NodeTable& nodes, Os& os, Log& log)
      : kernel_(kernel), nodes_(nodes), reader_(os, log), sender_(os, log) {}

  void start();
  /// Call it while requests are still being answered: storing may be waiting for one.
  void stop();
  void note_read(NodeId node, const RecordVersion& version, Identity directory,
                 const std::shared_ptr<Collection>& collection);

 private:
  struct Position {
    std::uint64_t inode = 0;  ///< 0 in a scan by name.
    RecordId id;
    NodeId node = NodeId::kNone;

    friend auto operator<=>(const Position&, const Position&) = default;
  };
  struct Scan {
    NodeId directory = NodeId::kNone;
    Identity identity = Identity::root();
    std::weak_ptr<Collection> collection;
    Position last;
    // How many reads in a row have risen in each way.
    std::size_t by_name = 0;
    std::size_t by_inode = 0;
  };

  [[nodiscard]] Scan current_scan();
  void plan(const Scan& scan, bool by_inode);
  void run();
  void send(Collection& collection, std::span<const Position> records);

  KernelCache& kernel_;
  NodeTable& nodes_;
  Scheduler reader_;
  Scheduler sender_;  // Apart, since it must keep none of our descriptors. See KernelCache.
  std::atomic<std::size_t> unsent_ = 0;

  // Only the reader's thread has these.
  std::vector<Position> plan_;
  std::pair<NodeId, bool> planned_for_;
  std::size_t misses_ = 0;

  Mutex mutex_;
  Scan scan_ GUARDED_BY(mutex_);
  bool running_ GUARDED_BY(mutex_) = false;
};

}  // namespace storhfs
