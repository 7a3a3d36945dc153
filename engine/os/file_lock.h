#pragma once

#include "engine/os/caller.h"
#include "engine/os/file.h"

namespace storhfs {

/// An exclusive flock, as storh takes them.
class FileLock : Pinned {
 public:
  /// Waits for the lock on what `open` returns, for as long as the caller does: then throws EINTR.
  FileLock(const Caller& caller, FunctionRef<File()> open);
  ~FileLock();

 private:
  void wait(const Caller& caller) const;

  File file_;
};

}  // namespace storhfs
