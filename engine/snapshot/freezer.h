#pragma once

#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"

#include <functional>
#include <memory>
#include <set>

namespace storhfs {

/// Keeps a snapshot's copy of one collection in step, until the moment that the snapshot stands for.
class Freezer : Pinned {
 public:
  Freezer() = default;
  virtual ~Freezer() = default;

  /// Takes time in proportion to what has changed. Exact only under the collection's lock.
  virtual void catch_up(const Caller& caller) = 0;
  /// The paths of directories in which it has seen that nothing is left out.
  [[nodiscard]] virtual std::set<std::string> whole_directories() const { return {}; }
  /// Once the lock is released.
  virtual void finish() = 0;
};

class DirectoryMirror;

using FreezerMaker = std::function<std::unique_ptr<Freezer>(const Site& site, DirectoryMirror& top)>;

}  // namespace storhfs
