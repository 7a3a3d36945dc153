#pragma once

#include <atomic>
#include <cstdint>

#include "engine/collection/findings.h"
#include "engine/collection/mutation.h"
#include "engine/durable/durable_tree.h"
#include "engine/history/history.h"
#include "engine/history/history_entry.h"
#include "engine/ledger/ledgers.h"
#include "engine/snapshot/snapshots.h"
#include "engine/store/fresh_collections.h"

namespace storhfs {

/// What has become of the puts that this process has committed. Thread-safe.
struct SaveCounts {
  std::atomic<std::uint64_t> stored = 0;
  std::atomic<std::uint64_t> merged = 0;
  std::atomic<std::uint64_t> unchanged = 0;

  void add(const Outcome& outcome) {
    if (std::holds_alternative<Unchanged>(outcome)) ++unchanged;
    if (std::holds_alternative<Applied>(outcome)) ++(was_merged(outcome) ? merged : stored);
  }
};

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

/// What the store has now of a record, in whichever state; without an id, of the collection's description.
std::optional<RecordImage> stored_image(Workspace& workspace, const std::string& collection,
                                        const std::optional<RecordId>& id);

}  // namespace storhfs
