#pragma once

#include "engine/util/mutex.h"
#include "fusefs/pending/pending_change.h"

#include <functional>
#include <map>

namespace storhfs {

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
  std::uint64_t bytes_ GUARDED_BY(mutex_) = 0;
  std::uint64_t serial_ GUARDED_BY(mutex_) = 0;
  std::uint64_t finished_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
