#pragma once

#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"
#include "engine/history/operation.h"
#include "engine/os/caller.h"
#include "engine/os/ownership.h"

namespace storhfs {

/// A record, or a collection's description, as it was at one moment.
struct RecordImage {
  std::string bytes;
  /// Of a job.
  std::string state;
  Ownership owner{};
  WallTime mtime;
  /// How often a job has been claimed or completed, modulo 256. It tells a worker's claim from the one
  /// before.
  std::optional<std::uint8_t> turns;
};

/// The numbers are stored.
enum class ChangeKind : std::uint8_t {
  kCreate = 0,
  kUpdate = 1,
  kDelete = 2,
  /// To another state, or either half of a move to another collection.
  kMove = 3,
  kDescribe = 4,
  // These two change nothing. They mark what an undo has dealt with, so that the next goes further back.
  kUndoNeedless = 5,
  kUndoSkipped = 6,
};

inline bool is_undo_marker(ChangeKind kind) { return kind >= ChangeKind::kUndoNeedless; }

/// One change to one record or description.
struct HistoryEntry {
  ChangeKind kind = ChangeKind::kUpdate;
  Engine engine = Engine::kDocuments;
  std::string collection;
  /// Empty for the description.
  std::optional<RecordId> id;
  /// Empty where there was none.
  std::optional<RecordImage> before;
  std::optional<RecordImage> after;
  /// A stored entry always has an operation.
  Provenance provenance;
  /// The file that held the record, and the directories above that from the root down.
  std::string backing_path;
  std::vector<Ownership> directories;
  /// In whole microseconds, from History::next_time(). It gives the order. No two entries of a record have
  /// the same.
  WallTime time;
  /// Set if the clock showed less than `time`, as it does after it was set back.
  std::optional<WallTime> clock_reading;
  /// Who owns the chapter that it was read from, and so could have written anything there.
  uid_t keeper = 0;

  /// Where the record is in the mount, or was.
  [[nodiscard]] std::string shown_path() const;
  /// What to compare with a time that someone has typed. It is never later than `time`.
  [[nodiscard]] WallTime made_at() const { return clock_reading.value_or(time); }
  /// The kind that the other members make it.
  [[nodiscard]] ChangeKind implied_kind() const;
  /// Owners and times do not count.
  [[nodiscard]] bool changes_nothing() const;
  /// Whether the rights of that time let the caller read all that the entry holds.
  [[nodiscard]] bool was_readable_by(const Caller& caller) const;
  /// For an entry whose writer died before it could say: whether the store, which has `stored` now, has the
  /// change. The application may have written the record since.
  [[nodiscard]] bool shows_in(const std::optional<RecordImage>& stored) const;
};

}  // namespace storhfs
