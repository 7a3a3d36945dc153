#pragma once

#include <array>
#include <atomic>

#include "engine/collection/findings.h"

namespace storhfs {

/// Keeps changes that come through an NFS export out. The NFS server tells neither who writes nor when a file
/// is complete, and a save depends on both. Thread-safe.
class NfsGate : Pinned {
 public:
  explicit NfsGate(Findings& mistakes) : mistakes_(mistakes) {}

  /// Throws EROFS for the NFS server, and says why in `.storhfs/errors`.
  void admit_change(const Caller& caller);

 private:
  Findings& mistakes_;
  /// Threads that were let in lately, so that /proc is not read at each request.
  std::array<std::atomic<pid_t>, 64> admitted_{};
};

}  // namespace storhfs
