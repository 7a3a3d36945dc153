#pragma once

#include <deque>
#include <unordered_set>

#include "engine/bulk/bulk_writer.h"
#include "engine/bulk/undo/record_undo.h"
#include "engine/bulk/undo/undo_forecast.h"
#include "engine/bulk/writing_order.h"

namespace storhfs {

/// Takes chosen entries of the history back, record by record. It makes a collection again if that is gone.
class Undo : Pinned {
 public:
  /// Told once of each record. `warning` says how the version that is back breaks the schema.
  using Observer = std::function<void(const RecordUndo& undo, const std::string& warning)>;

  /// `entries` are sorted as UndoChoice's, and must outlive this.
  Undo(BulkTarget& target, VisibleHistory& history, EntryRun entries, UndoRules rules, Observer observer);

  /// How many records it has still to deal with.
  [[nodiscard]] std::size_t left() const;
  /// After LockBusy or EINTR it can be called again.
  void step(const Caller& caller);

 private:
  /// The order of the work. What cannot be done yet moves on to a later phase.
  enum class Phase : std::uint8_t {
    /// Records that were moved in from another collection. This phase only looks whether they can leave,
    /// since they must not come back there otherwise.
    kMovesAhead,
    /// So that a collection is back before its records are.
    kDescriptions,
    kRecords,
    /// A record that was moved leaves its new collection only once it is back in the old one.
    kMoves,
    /// One collection's records from the next phase, in the order in which their unique values come free.
    kOrdered,
    /// Records that need a unique value which another record had.
    kEntangled,
    kLastMoves,
    /// A unique index may need the records back first, and a collection can only go once it is empty.
    kLastDescriptions,
  };
  struct Work {
    EntryRun run;
    /// Whether it swaps a unique value with the next one, which must be in the same commit.
    bool needs_next = false;
    /// A record that stays with a unique value that it needs.
    std::optional<RecordId> blocked_by;

    [[nodiscard]] const std::string& collection() const { return run.front().source->collection; }
    [[nodiscard]] std::uint64_t record() const { return run.front().head().record; }
  };
  struct Batch {
    Batch(BulkTarget& target, const std::string& path) : writer(target, path) {}
    BulkWriter writer;
    std::vector<RecordUndo> undos;
    AfterRefusal after_refusal = AfterRefusal::kGoOn;
  };

  [[nodiscard]] const Directory& root() const { return target_.root(); }
  [[nodiscard]] std::deque<Work>& queue(Phase phase) { return phases_.at(static_cast<std::size_t>(phase)); }
  void find_entries_of_jobs(EntryRun entries);
  /// Empty if the caller may not know of it.
  std::optional<RecordUndo> load(const Caller& caller, EntryRun run);
  /// What the mount shows of the record.
  std::optional<RecordImage> image_of(const HistoryEntry& entry, CollectionWriter* engine);
  /// Returns the unique values that the record will have.
  std::vector<UniqueClaim> plan(const Caller& caller, RecordUndo& undo, CollectionWriter* engine);
  void take_records(const Caller& caller, Phase phase);
  /// Returns the batch that it went into, if any.
  Batch* take_record(const Caller& caller, Phase phase, const Work& work,
                     std::shared_ptr<CollectionWriter>& engine);
  /// The phase to which a record must be put off, if any. Throws if it can never be taken back.
  std::optional<Phase> later_phase(Phase phase, const Work& work, const RecordUndo& undo,
                                   const std::vector<UniqueClaim>& claims);
  void order_entangled(const Caller& caller);
  void commit(const Caller& caller, Batch& batch);
  void change_description(const Caller& caller, const RecordUndo& undo);
  void take_description(const Caller& caller, Phase phase);
  void make_directories(const Caller& caller, const HistoryEntry& entry);
  void conclude(const RecordUndo& undo);
  /// Notes in the history what was needless, so that the next undo goes further back.
  void record_needless();

  BulkTarget& target_;
  VisibleHistory& history_;
  UndoRules rules_;
  Observer observer_;
  std::array<std::deque<Work>, static_cast<std::size_t>(Phase::kLastDescriptions) + 1> phases_;
  /// By directory. All are of one collection.
  std::map<std::string, Batch> batches_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<HistoryReader::Found>> entries_of_jobs_;
  // The keys of the records that are back, or would be, and of those that are skipped.
  std::unordered_set<std::uint64_t> back_;
  std::unordered_set<std::uint64_t> skipped_;
  std::map<std::string, std::vector<HistoryEntry>> needless_;  // By collection.
  // Only in a dry run.
  ClaimedValues claimed_;
  UndoForecast forecast_{target_.workspace()};
};

}  // namespace storhfs
