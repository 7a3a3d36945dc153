#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include "engine/collection/findings.h"
#include "engine/durable/durable_tree.h"
#include "engine/store/engines.h"

namespace storhfs {

class Ledger;

/// What this process's readers and writers of one root share. Thread-safe.
class Workspace : Pinned {
 public:
  explicit Workspace(const Directory& root, bool is_snapshot = false)
      : tree_(root), findings_(root), is_snapshot_(is_snapshot) {}

  [[nodiscard]] const Directory& root() const { return tree_.root(); }
  [[nodiscard]] DurableTree& tree() { return tree_; }
  [[nodiscard]] Findings& findings() { return findings_; }
  /// The same for all who hold it, so that a log is replayed and kept in memory once.
  [[nodiscard]] std::shared_ptr<Ledger> ledger(const Site& site);

  /// The same, and it stays in memory from now on, so that the times of its records hold still.
  [[nodiscard]] std::shared_ptr<Ledger> lasting_ledger(const Site& site);

 private:
  DurableTree tree_;
  Findings findings_;
  bool is_snapshot_;
  std::mutex mutex_;
  std::map<std::pair<Engine, std::string>, std::weak_ptr<Ledger>> ledgers_;  // Guarded by mutex_.
  std::set<std::shared_ptr<Ledger>> lasting_;                                // Guarded by mutex_.
};

}  // namespace storhfs
