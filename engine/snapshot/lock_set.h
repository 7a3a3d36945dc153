#pragma once

#include <set>
#include <string>
#include <vector>
#include "engine/durable/durable_tree.h"
#include "engine/format/engine_layout.h"
#include "engine/os/file_lock.h"

namespace storhfs {

/// The locks of many collections at once.
///
/// Only the first is waited for without end. The application may hold another while it wants that one, so the
/// waits for the rest share one short `patience`.
class LockSet : Pinned {
 public:
  enum class Result : std::uint8_t { kHeld, kBusy, kVanished };

  LockSet(const Caller& caller, DurableTree& tree, Duration patience)
      : caller_(caller), tree_(tree), patience_(patience) {}

  /// kVanished if the directory is no such collection any more.
  Result take(const Site& site);
  [[nodiscard]] std::size_t size() const { return paths_.size(); }

 private:
  LockPtr wait_for(const Site& site);

  const Caller& caller_;
  DurableTree& tree_;
  Duration patience_;
  std::set<std::string> paths_;
  std::vector<LockPtr> locks_;
  std::vector<FilePin> further_locks_;
};

}  // namespace storhfs
