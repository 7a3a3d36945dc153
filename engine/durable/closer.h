#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>
#include "engine/os/file.h"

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

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::vector<File> files_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace storhfs
