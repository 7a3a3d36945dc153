#pragma once

#include <map>
#include <memory>
#include <mutex>
#include "engine/engines.h"
#include "engine/findings.h"
#include "engine/write/durable_tree.h"

namespace storhfs {

class Ledger;

/// What this process's readers and writers of one root share. Thread-safe.
class Workspace : Pinned {
 public:
  explicit Workspace(const Directory& root) : tree_(root), findings_(root) {}

  [[nodiscard]] const Directory& root() const { return tree_.root(); }
  [[nodiscard]] DurableTree& tree() { return tree_; }
  [[nodiscard]] Findings& findings() { return findings_; }
  /// The same for all who hold it, so that a log is replayed and kept in memory once.
  [[nodiscard]] std::shared_ptr<Ledger> ledger(const Site& site);

 private:
  DurableTree tree_;
  Findings findings_;
  std::mutex mutex_;
  std::map<std::pair<Engine, std::string>, std::weak_ptr<Ledger>> ledgers_;  // Guarded by mutex_.
};

}  // namespace storhfs
