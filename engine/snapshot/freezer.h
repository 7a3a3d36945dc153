#pragma once

#include "engine/os/caller.h"

namespace storhfs {

/// Keeps a snapshot's copy of one collection in step, until the moment that the snapshot stands for.
class Freezer : Pinned {
 public:
  Freezer() = default;
  virtual ~Freezer() = default;

  /// Takes time in proportion to what has changed. Exact only under the collection's lock.
  virtual void catch_up(const Caller& caller) = 0;
  /// Once the lock is released.
  virtual void finish() = 0;
};

}  // namespace storhfs
