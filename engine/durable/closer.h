#pragma once

#include <condition_variable>
#include <thread>
#include <vector>
#include "engine/os/file.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Closes files on a thread of its own. The last close of a replaced file frees its blocks, which can take as
/// long as the save did, and nobody need wait for that. Thread-safe.
class Closer : Pinned {
 public:
  Closer() = default;
  ~Closer();

  /// With too many waiting, it closes the file itself.
  void close(File file);

 private:
  void run();

  Mutex mutex_;
  std::condition_variable changed_;
  std::vector<File> files_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::jthread thread_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
