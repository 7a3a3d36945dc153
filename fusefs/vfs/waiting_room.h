#pragma once

#include "engine/os/file_lock.h"
#include "engine/util/mutex.h"

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <thread>

namespace storhfs {

/// Thrown by a request that cannot go on until `ready` returns true. Whoever makes it so calls
/// WaitingRoom::look_again().
struct NotYet : std::exception {
  explicit NotYet(std::function<bool()> condition)
      : ready(std::make_shared<std::function<bool()>>(std::move(condition))) {}
  std::shared_ptr<const std::function<bool()>> ready;
};

/// Keeps the work that must wait, so that no worker thread does. Work waits by throwing before it has changed
/// anything, and is later run again from its start.
///
/// Each busy lock has a line, and one thread that takes the lock for the first waiter and runs that waiter.
/// One more thread runs the waiters that were interrupted or have become ready. Thread-safe.
class WaitingRoom : Pinned {
 public:
  struct Waiter {
    std::function<bool()> interrupted;
    /// Gets the lock that it waited for, or null. It does not throw.
    std::function<void(LockPtr)> resume;
    /// The kernel keeps a directory locked for this request, so other callers wait for it too.
    bool blocks_directory = false;
    /// It ends when the waiter leaves the line.
    LockWait lock_wait;
  };

  WaitingRoom() = default;
  ~WaitingRoom() { close(); }

  void park(const LockBusy& busy, Waiter waiter);
  void park(const NotYet& not_yet, Waiter waiter);
  void look_again();
  /// Runs all waiters, and from then on runs a new one at once. They must all count as interrupted by now.
  void close();

  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] bool blocks_a_directory();

 private:
  struct Line {
    std::deque<Waiter> waiters;
    bool served = false;  ///< Its thread is running.
    std::jthread thread;
  };
  class LineKeeper;

  void start_watching() REQUIRES(mutex_);
  void serve(const LockBusy& busy);
  std::optional<Waiter> take_first(const std::string& path);
  void watch();
  std::vector<Waiter> take_due() REQUIRES(mutex_);

  std::atomic<bool> closed_ = false;
  Mutex mutex_;
  std::condition_variable changed_;
  bool must_look_ GUARDED_BY(mutex_) = false;
  std::map<std::string, Line> lines_ GUARDED_BY(mutex_);
  std::list<std::pair<NotYet, Waiter>> others_ GUARDED_BY(mutex_);
  std::jthread watcher_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
