#pragma once

#include <condition_variable>
#include <deque>
#include <set>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "engine/util/mutex.h"
#include "fusefs/vfs/kernel_cache.h"

namespace storhfs {

/// Sends invalidations from threads of its own, because each waits for the kernel's lock on a directory,
/// which a request may hold while it waits for us. A directory that is slow holds up no other.
class InvalidationQueue : Pinned {
 public:
  explicit InvalidationQueue(KernelCache& kernel) : kernel_(kernel) {}
  ~InvalidationQueue() { stop(); }

  // All do nothing for kNone.
  void drop_attributes(NodeId node);
  void drop_entry(NodeId directory, std::string name);
  void drop_pages(NodeId directory) { drop_entry(directory, {}); }

  [[nodiscard]] bool is_idle();
  /// Waits until the queue is empty. Never call it from a request.
  void wait_until_sent();
  /// Call it while requests are still being answered: an invalidation may be waiting for one.
  void stop();

 private:
  void run();

  KernelCache& kernel_;
  Mutex mutex_;
  std::condition_variable work_;
  std::condition_variable sent_;
  /// A directory is here while it is in ready_ or being served. The empty name stands for its pages.
  std::unordered_map<NodeId, std::set<std::string>> pending_ GUARDED_BY(mutex_);
  std::deque<NodeId> ready_ GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
};

}  // namespace storhfs
