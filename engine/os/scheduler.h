#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <thread>

#include "engine/os/os.h"
#include "engine/util/log.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Runs short tasks later, on one thread that sleeps while there are none.
class Scheduler : Pinned {
 public:
  Scheduler(Os& os, Log& log) : os_(os), log_(log) {}
  ~Scheduler() { stop(); }

  void start();
  /// Drops the tasks that have not run.
  void stop();

  void after(Duration delay, std::function<void()> task);
  /// What the thread does; tests with a clock of their own call it instead of start().
  void run_due();

 private:
  void run();

  Os& os_;
  Log& log_;
  Mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Instant, std::function<void()>> tasks_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace storhfs
