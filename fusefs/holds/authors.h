#pragma once

#include <atomic>

#include "engine/collection/findings.h"
#include "fusefs/holds/holdings.h"
#include "fusefs/holds/makers.h"
#include "fusefs/holds/operation_tracker.h"
#include "fusefs/holds/reverts.h"
#include "fusefs/holds/write_options.h"

namespace storhfs {

/// What a mount knows of the processes that change records.
struct Authors {
  Authors(const Directory& root, ConflictRule rule)
      : holdings(root.os(),
                 rule == ConflictRule::kOverwrite ? Holdings::Opens::kIgnored : Holdings::Opens::kHeld),
        operations(root.os()),
        notes(root) {}

  Holdings holdings;
  OperationTracker operations;
  Makers makers;
  /// For `errors`: what went through, and did not do quite what its writer may think.
  Findings notes;
  Reverts reverts{notes};
  /// Moves whenever this mount may have changed what `.deleted/` has of a record.
  std::atomic<std::uint64_t> removals = 0;
};

}  // namespace storhfs
