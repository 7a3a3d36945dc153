#pragma once

#include <atomic>

#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "engine/util/mutex.h"
#include "engine/util/pinned.h"
#include "engine/util/unique_fd.h"
#include "fusefs/kernel/reading_turn.h"
#include "fusefs/vfs/request_counts.h"

struct fuse_buf;
struct fuse_session;

namespace storhfs {

/// The threads that answer requests. More start as they are needed. libfuse's own loop wakes a thread for
/// each request, can only be ended by a signal handler that uses a global, and cancels its threads.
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
  /// The size of the next request; empty at the end.
  std::optional<std::size_t> receive(std::span<char> buffer);
  bool has_other_callers(std::uint32_t caller);
  void answer(const fuse_buf& request, std::atomic<Duration>& usual_time);

  fuse_session* session_;
  RequestCounts& counts_;
  std::size_t most_threads_;
  bool spins_;
  UniqueFd ended_;
  std::atomic<int> failure_ = 0;
  std::atomic<bool> stopping_ = false;
  /// What answers of each kind have lately taken, as a moving average.
  std::vector<std::atomic<Duration>> usual_times_;
  ReadingTurn turn_{[this] { add_thread(); }};
  // Only the thread that has the turn uses these two.
  std::uint32_t last_caller_ = 0;
  std::size_t in_a_row_ = 0;

  Mutex mutex_;
  std::vector<std::jthread> threads_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
