#pragma once

#include "engine/collection/mutation.h"
#include "engine/collection/unique_claim.h"
#include "engine/durable/pending_notice.h"
#include "fusefs/holds/holder.h"

#include <atomic>
#include <vector>

namespace storhfs {

/// A process that has unlinked records. Once it has exited, it cannot be about to create them again.
struct Remover {
  ProcessId id;
  std::atomic<bool> has_exited = false;
};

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
  /// Whose save it is, and the version that they hold again if it is dropped.
  ProcessPtr writer;
  std::optional<HeldVersion> writers_base;
  SchemaRule schema_rule = SchemaRule::kNoNewViolation;

  /// A removal must be due on the RemovalClock too.
  Duration due_on_removal_clock{};
  /// Null unless its exit makes the removal due.
  std::shared_ptr<const Remover> remover;
  /// Of a removal. The overlay sets it from when it can no longer be cancelled, unless it then fails.
  std::shared_ptr<std::atomic<bool>> is_carried_out;

  /// The overlay gives each state of a change a number of its own.
  std::uint64_t serial = 0;

  [[nodiscard]] bool is_removal() const { return content == nullptr; }
  /// For a save over one that is still pending.
  void take_place_of(const PendingChange& earlier) {
    if (merge_base) merge_base = earlier.merge_base;
    writers_base = earlier.writers_base;
    job_rule = earlier.job_rule;
    attributes = earlier.attributes;
    attributes.mtime.reset();
  }
  [[nodiscard]] Mutation mutation() const {
    if (is_removal()) return {id, Remove{}, Expected::exactly(base), provenance};
    return {
        id,
        Put{content->read_all(), attributes, job_rule, content->stat().mtime, merge_base, {}, schema_rule},
        merge_base ? Expected::anything() : Expected::exactly(base), provenance};
  }
};

}  // namespace storhfs
