#pragma once

#include "engine/collection/mutation.h"
#include "engine/collection/unique_claim.h"
#include "engine/durable/pending_notice.h"

#include <vector>
#include "fusefs/save/bases.h"

namespace storhfs {

/// A change that the mount has acknowledged and the store does not have yet: a removal in its delay, or a
/// save in a batch.
struct PendingChange {
  RecordId id;
  /// The stored version that it was made on. It is never carried out on another, but for a merge.
  std::optional<Version> base;
  PendingNotice::Posted notice;
  Instant due;
  Provenance provenance;

  /// Null for a removal.
  ContentPtr content;
  AttributeChange attributes;
  JobRule job_rule = JobRule::kAnywhere;
  std::vector<UniqueClaim> claims;
  /// The bytes of `base`, if the writer had read them. A later write of other fields is then merged.
  ContentPtr merge_base;
  /// Whose save it is, and the base that they get back if it is dropped.
  ProcessPtr writer;
  ContentPtr writers_base;

  /// A removal must be due on the RemovalClock too.
  Duration due_on_removal_clock{};

  /// The overlay gives each state of a change a number of its own.
  std::uint64_t serial = 0;

  [[nodiscard]] bool is_removal() const { return content == nullptr; }
  [[nodiscard]] Mutation mutation() const {
    if (is_removal()) return {id, Remove{}, Expected::exactly(base), provenance};
    return {id,
            Put{content->read_all(),
                attributes,
                job_rule,
                content->stat().mtime,
                {merge_base, ConflictRule::kMergeOrYield}},
            merge_base ? Expected::anything() : Expected::exactly(base), provenance};
  }
};

}  // namespace storhfs
