#pragma once

#include <deque>
#include <unordered_set>

#include "engine/bulk/bulk_writer.h"
#include "engine/bulk/import/destination.h"
#include "engine/bulk/import/later_writes.h"
#include "engine/bulk/import/row_splitter.h"
#include "engine/history/former_rights.h"

namespace storhfs {

/// Stores the rows of a stream of text. Whatever goes wrong, it has dealt with the rows before some line and
/// with no other. A row never replaces what someone else has written since the import began.
class Importer : Pinned {
 public:
  struct Observer {
    /// Of a stored row of which the application will not get everything.
    std::function<void(std::uint64_t line, const std::string& warning)> warn;
    /// Of a row that gave way to a later write.
    std::function<void(std::uint64_t line, const RecordId& id)> kept;
  };
  struct Counts {
    std::uint64_t stored = 0;
    /// Of those, how many changed a record that was there.
    std::uint64_t replaced = 0;
    /// Where the last row that is dealt with ends.
    std::uint64_t last_line = 0;
    /// After an I/O error: how many more rows may or may not be stored.
    std::uint64_t in_doubt = 0;
  };

  Importer(Destination& destination, Observer observer);

  [[nodiscard]] bool wants_text() const { return !has_ended_ && rows_.empty() && !is_batch_ready_; }
  void add_text(std::string_view text);
  /// `problem` says why the text ends before the input does, if it does.
  void end_text(const std::string& problem = {});

  [[nodiscard]] bool is_done() const { return has_ended_ && rows_.empty() && places_.empty() && !failure_; }
  /// After LockBusy or EINTR it can be called again. Any other Error ends the import, once the rows before
  /// are stored. A ContentError has the row's own line.
  void step(const Caller& caller);
  [[nodiscard]] const Counts& counts() const { return counts_; }
  /// The memory that it keeps between steps.
  [[nodiscard]] std::size_t bytes() const {
    return later_writes_.bytes() + text_bytes_ + (rows_.size() * sizeof(Row)) +
           (batch_ ? batch_->bytes() : 0);
  }

 private:
  struct Row {
    TextPosition start;
    std::string text;
  };
  struct RowPlace {
    RecordId id;
    TextPosition start;
    std::uint64_t last_line;
    bool has_own_id;
  };

  void split(FunctionRef<void(RowSplitter::Visitor)> work);
  void take_stock();
  RecordId next_id();
  /// False if the batch must be committed first.
  bool add_row(const Caller& caller, const Row& text);
  /// Whether that row of the batch would overwrite a later write. Needs the lock.
  bool gives_way(CollectionWriter& engine, std::size_t number);
  /// For that row, if it brings back a private document. Needs the lock, since a removal may be on its way.
  void keep_private(CollectionWriter& engine, std::size_t number, Put& put);
  /// Ends the import with the exception that is being handled, after the rows of the batch.
  void fail();
  void commit(const Caller& caller, BulkWriter& batch);
  void count(const RowPlace& place, const Outcome& outcome);

  Destination& destination_;
  BulkTarget& target_;
  Observer observer_;
  LaterWrites later_writes_;
  /// From the first row that has a document's id.
  std::optional<FormerRights> former_rights_;
  PendingFlag::Raised pending_flag_;
  bool has_taken_stock_ = false;

  RowSplitter splitter_;
  std::size_t text_bytes_ = 0;  // Since `rows_` was last empty.
  std::deque<Row> rows_;
  bool has_ended_ = false;
  /// What ends the import after the rows that are in `rows_` and in the batch.
  std::exception_ptr failure_;

  std::optional<BulkWriter> batch_;
  std::vector<RowPlace> places_;
  std::unordered_set<RecordId> ids_;
  bool is_batch_ready_ = false;
  bool has_schema_ = false;  // When the batch began. Its commit looks again.
  Counts counts_;
  std::uint64_t last_tick_ = 0;
};

}  // namespace storhfs
