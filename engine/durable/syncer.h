#pragma once

#include <condition_variable>
#include <deque>
#include <optional>
#include <thread>
#include <vector>

#include "engine/durable/limits.h"
#include "engine/os/file.h"
#include "engine/util/error.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Syncs files on threads of its own. Most of a sync is waiting for the disk, so several take little longer
/// than one. Thread-safe.
class Syncer : Pinned {
 public:
  /// Syncs that one thread starts and later waits for. The files must outlive it.
  class Batch : Pinned {
   public:
    explicit Batch(Syncer& syncer) : syncer_(syncer) {}
    ~Batch();

    void start(const File& file);
    /// Returns once every file that was started is durable. Throws if one is not.
    void finish();

   private:
    friend class Syncer;

    Syncer& syncer_;
    // The syncer's mutex guards these.
    std::size_t running_ = 0;
    std::optional<Error> failure_;
    std::condition_variable ended_;
  };

  /// Where the system gives us one thread, each file is synced in finish().
  explicit Syncer(const Os& os) : most_threads_(os.threads() > 1 ? durable_limits::kMostSyncers : 0) {}
  ~Syncer();

 private:
  struct Job {
    Batch* batch;
    const File* file;
  };

  void add(Job job);
  /// One that no thread has begun.
  std::optional<Job> take_job_of(const Batch& batch);
  void run();

  const std::size_t most_threads_;
  Mutex mutex_;
  std::condition_variable wanted_;
  std::deque<Job> jobs_ GUARDED_BY(mutex_);
  std::size_t idle_ GUARDED_BY(mutex_) = 0;
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
