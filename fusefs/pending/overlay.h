#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <vector>

#include "engine/collection/collection.h"
#include "engine/collection/mutation.h"
#include "engine/collection/unique_claim.h"
#include "engine/durable/pending_flag.h"
#include "engine/util/mutex.h"
#include "fusefs/holds/holder.h"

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
  PendingFlag::Raised flag;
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

/// The pending changes of one directory, at most one for each record. OverlaidRecords lays them over the
/// store. Thread-safe.
class Overlay : Pinned {
 public:
  enum class Listing : std::uint8_t { kAsTheStoreSays, kChanged };
  /// Told of records that now show differently.
  using Observer = std::function<void(const std::vector<RecordId>& records, Listing listing)>;
  using Filter = FunctionRef<bool(const PendingChange&)>;

  void observe(Observer observer);
  void announce(const std::vector<RecordId>& records, Listing listing);

  /// Takes the place of the record's change with the serial `replaced`; 0 stands for none. Returns false if
  /// that change was carried out meanwhile, since the new change's base may then be out of date. Throws
  /// ContentError if another pending save claims one of its unique values.
  [[nodiscard]] bool put(PendingChange change, std::uint64_t replaced);
  /// Returns whether there was one. A removal that is being carried out cannot be cancelled any more.
  bool cancel_removal(const RecordId& id);
  /// Returns false if no save of the record is pending.
  bool set_attributes(const RecordId& id, const AttributeChange& attributes);

  // A bulk command decides under storh's lock, by what is pending, and then commits. A change that became
  // pending in between would be overwritten, although it was acknowledged.
  /// Keep the result from reading a change's base until put(). Null during such a commit.
  [[nodiscard]] std::shared_ptr<void> admit();
  /// For that commit. Waits for those who were admitted.
  [[nodiscard]] std::shared_ptr<void> shut();

  /// Removals first, since they may free unique values.
  [[nodiscard]] std::vector<RecordId> ids(Filter matches) const;
  /// Empty unless the record's change matches, and nobody is carrying it out yet. It must be passed to
  /// finish() or give_back().
  [[nodiscard]] std::optional<PendingChange> start(const RecordId& id, Filter matches);
  /// Forgets a change. If a newer one has taken its place, that one follows the version that `outcome` left.
  void finish(const PendingChange& change, const Outcome& outcome);
  void give_back(const PendingChange& change);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool has(Filter matches) const;
  [[nodiscard]] std::optional<PendingChange> find(const RecordId& id) const;
  [[nodiscard]] std::vector<PendingChange> select(Filter matches) const;
  /// The ids of saves, in order.
  [[nodiscard]] std::vector<RecordId> saved_after(const std::optional<RecordId>& after,
                                                  std::size_t most) const;
  /// Throws ContentError if the pending save of another record claims one of these values.
  void require_unclaimed(const RecordId& id, const std::vector<UniqueClaim>& claims) const;
  /// Whether writers should wait for the batch before they add to it.
  [[nodiscard]] bool full() const;
  /// Moves whenever a change is finished.
  [[nodiscard]] std::uint64_t finished() const;

 private:
  using Changes = std::map<RecordId, PendingChange>;

  [[nodiscard]] const PendingChange* find_locked(const RecordId& id) const REQUIRES(mutex_);
  void require_unclaimed_locked(const RecordId& id, const std::vector<UniqueClaim>& claims) const
      REQUIRES(mutex_);
  void erase(const RecordId& id) REQUIRES(mutex_);

  mutable Mutex mutex_;
  Observer observer_ GUARDED_BY(mutex_);
  Changes saves_ GUARDED_BY(mutex_);
  Changes removals_ GUARDED_BY(mutex_);
  std::map<RecordId, std::uint64_t> started_ GUARDED_BY(mutex_);  // The serials of those being carried out.
  std::map<std::pair<std::string, std::string>, RecordId> claimants_ GUARDED_BY(mutex_);
  std::size_t admitted_ GUARDED_BY(mutex_) = 0;
  bool is_shut_ GUARDED_BY(mutex_) = false;
  std::condition_variable all_left_;
  std::uint64_t bytes_ GUARDED_BY(mutex_) = 0;
  std::uint64_t serial_ GUARDED_BY(mutex_) = 0;
  std::uint64_t finished_ GUARDED_BY(mutex_) = 0;
};

/// A directory's records as the mount shows them. This is the only place where a pending change hides a
/// stored record. Each call asks the overlay first, because a change reaches the store before it stops being
/// pending.
class OverlaidRecords {
 public:
  enum class Shown : std::uint8_t { kAsStored, kPendingSave, kPendingRemoval };

  /// `overlay` is null where nothing was ever changed through the mount, and `stored` in a plain directory.
  OverlaidRecords(const Overlay* overlay, Collection* stored) : overlay_(overlay), stored_(stored) {}

  [[nodiscard]] Shown how_shown(const RecordId& id) const;
  [[nodiscard]] bool exists(const RecordId& id) const;
  [[nodiscard]] ContentPtr open(const RecordId& id) const;
  /// In order. Those with a pending removal are still among them.
  [[nodiscard]] std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) const;
  [[nodiscard]] std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) const;
  /// For a query: what counts in place of the stored records just now.
  [[nodiscard]] std::map<RecordId, ContentPtr> replacements() const;

 private:
  [[nodiscard]] std::optional<PendingChange> pending(const RecordId& id) const {
    return overlay_ != nullptr ? overlay_->find(id) : std::nullopt;
  }

  const Overlay* overlay_;
  Collection* stored_;
};

}  // namespace storhfs
