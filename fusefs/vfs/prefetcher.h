#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "engine/os/caller.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/kernel_cache.h"
#include "fusefs/vfs/node_demand.h"

namespace storhfs {

/// Gives the kernel the nodes of many records at once. The kernel takes nodes only in a reply, so this lists
/// the directory through the mount, as any program could.
///
/// The reader waits meanwhile. Otherwise it could be done first, and its umount would find the mount busy.
/// Thread-safe.
class Prefetcher : Pinned {
 public:
  explicit Prefetcher(KernelCache& kernel) : kernel_(kernel) {}
  ~Prefetcher() { stop(); }

  /// Does nothing unless `demand` says that it is due. `path` is the directory's in the mount. The request
  /// should hold no lock on that, or it waits for nothing until the listing counts as stalled.
  void run_if_due(const Caller& reader, NodeDemand& demand, FunctionRef<std::string()> path);
  /// Call it while requests are still being answered: a listing may be waiting for one.
  void stop();

 private:
  struct Job {
    std::string path;
    NodeDemand::Stretch stretch;
    std::atomic<std::size_t> listed = 0;
    std::atomic<bool> is_cancelled = false;
    /// Whether it has listed the most that it may, and the reader's lookups were all within that.
    std::atomic<bool> has_more_to_do = false;
  };

  /// False if it did not begin, or has stalled.
  bool run(const Caller& reader, const std::shared_ptr<Job>& job);
  void list(Job& job);

  KernelCache& kernel_;
  std::atomic<bool> stopping_ = false;
  Mutex mutex_;
  std::condition_variable ended_;
  std::shared_ptr<Job> running_ GUARDED_BY(mutex_);
  std::jthread thread_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
