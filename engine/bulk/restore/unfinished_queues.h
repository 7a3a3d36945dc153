#pragma once

#include "engine/durable/durable_tree.h"

namespace storhfs {

/// The queues that a restore has begun to fill. A second run must not leave them alone for having jobs.
class UnfinishedQueues {
 public:
  explicit UnfinishedQueues(DurableTree& tree) : tree_(&tree) {}

  /// Durably, before the first job is written.
  void add(const std::string& queue) const;
  void remove(const std::string& queue) const;
  [[nodiscard]] bool has(const std::string& queue) const;

 private:
  DurableTree* tree_;
};

}  // namespace storhfs
