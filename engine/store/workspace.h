#pragma once

#include "engine/collection/findings.h"
#include "engine/durable/durable_tree.h"
#include "engine/history/history.h"
#include "engine/ledger/ledgers.h"
#include "engine/snapshot/snapshots.h"
#include "engine/store/fresh_collections.h"
#include "engine/store/save_counts.h"

namespace storhfs {

/// What this process's readers and writers of one root share. Thread-safe.
class Workspace : Pinned {
 public:
  explicit Workspace(const Directory& root, Liveness liveness = Liveness::kLive);

  [[nodiscard]] const Directory& root() const { return tree_.root(); }
  [[nodiscard]] DurableTree& tree() { return tree_; }
  [[nodiscard]] Findings& findings() { return findings_; }
  [[nodiscard]] Ledgers& ledgers() { return ledgers_; }
  [[nodiscard]] History& history() { return history_; }
  [[nodiscard]] FreshCollections& fresh_collections() { return fresh_collections_; }
  [[nodiscard]] SaveCounts& save_counts() { return save_counts_; }
  [[nodiscard]] Snapshots snapshots();

 private:
  DurableTree tree_;
  Findings findings_;
  Ledgers ledgers_;
  History history_;
  FreshCollections fresh_collections_{tree_.root()};
  SaveCounts save_counts_;
};

}  // namespace storhfs
