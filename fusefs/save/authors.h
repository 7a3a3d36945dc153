#pragma once

#include <atomic>
#include "engine/collection/findings.h"
#include "fusefs/save/bases.h"
#include "fusefs/save/operations.h"

namespace storhfs {

/// What a mount knows of the processes that change records.
struct Authors {
  Authors(const Directory& root, ConflictRule rule)
      : bases(root.os(), rule), operations(root.os()), notes(root) {}

  Bases bases;
  Operations operations;
  /// For `errors`: what went through, and did not do quite what its writer may think.
  Findings notes;
  /// Moves whenever this mount may have changed what `.deleted/` has of a record.
  std::atomic<std::uint64_t> removals = 0;
};

}  // namespace storhfs
