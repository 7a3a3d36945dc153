#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/base/pinned.h"
#include "engine/base/unique_fd.h"
#include "fusefs/core/request_counts.h"

struct fuse_session;

namespace storhfs {

/// The threads that answer requests. One more starts whenever all are busy. libfuse's own loop would do,
/// but it can only be ended by a signal handler that uses a global, and it cancels its threads.
class Workers : Pinned {
 public:
  Workers(fuse_session* session, RequestCounts& counts, std::size_t most_threads);
  ~Workers();

  /// Readable once the connection has ended.
  [[nodiscard]] int ended_fd() const { return ended_.get(); }
  /// The errno that ended it; 0 for an unmount.
  [[nodiscard]] int failure() const { return failure_; }

 private:
  void add_thread();
  void run();

  fuse_session* session_;
  RequestCounts& counts_;
  std::size_t most_threads_;
  UniqueFd ended_;
  std::atomic<int> failure_ = 0;
  std::atomic<int> idle_ = 0;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable thread_ended_;
  std::vector<std::thread> threads_;
  std::size_t running_ = 0;
};

}  // namespace storhfs
