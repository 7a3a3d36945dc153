#pragma once

#include <unordered_map>

#include "engine/format/id_index.h"
#include "engine/ledger/ledger_file_reader.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// Where a record's data is, not the data itself.
struct LedgerRecord {
  RecordId id;
  std::uint32_t file = 0;
  std::uint64_t offset = 0;
  WallTime mtime;
  std::uint32_t line_size = 0;  ///< 0 for kEmptyData, which needs no line.
  std::uint32_t data_size = 0;
  std::uint32_t checksum = 0;
  /// Of the line that put it in its state: its number, which is a job's place, and its time in seconds.
  std::uint32_t entered_line = 0;
  std::uint32_t entered_time = 0;
  std::uint16_t version = 0;  ///< Moves with every line about the record, but for a copy of its own line.
  StateNumber state = kGone;
  std::uint8_t turns = 0;  ///< See RecordImage.

  [[nodiscard]] bool same_data(const LedgerRecord& other) const {
    return checksum == other.checksum && data_size == other.data_size;
  }
};

/// The outcome of a ledger's lines. Not thread-safe.
///
/// rsync takes a file for unchanged if its size and its mtime's second are. So each version of a record gets
/// a later second than the one before, by a rule that a later replay can only raise.
class LedgerRecords {
 public:
  /// Told of each record that shows differently, with its state before and after.
  using Observer = FunctionRef<void(const RecordId& id, StateNumber before, StateNumber after)>;

  /// `written` is for a line that has no time of its own.
  void apply(const LedgerFileReader::Line& line, std::uint32_t file, WallTime written, Observer observer);
  /// After a replay from the start: what is as it was in `earlier` keeps its mtime.
  void succeed(const LedgerRecords& earlier, Observer observer);

  void set_mtime(const RecordId& id, WallTime mtime) {
    if (LedgerRecord* record = records_.find(id)) record->mtime = mtime;
  }
  [[nodiscard]] const SortedById<LedgerRecord, &LedgerRecord::id>& all() const { return records_; }

 private:
  [[nodiscard]] WallTime last_mtime(const RecordId& id) const;
  void depart(const RecordId& id, WallTime mtime, WallTime now);

  SortedById<LedgerRecord, &LedgerRecord::id> records_;
  /// The mtimes of removed records, for as long as a new version could get the same second.
  std::unordered_map<RecordId, WallTime> departed_;
  Sweeper sweeper_;
  std::uint32_t lines_ = 0;
};

}  // namespace storhfs
