#pragma once

#include <unordered_set>
#include "engine/bulk/import/destination.h"
#include "engine/collection/collection_writer.h"

namespace storhfs {

/// Stores rows in batches. Whatever goes wrong, the rows before some line are stored and no other is.
class Importer {
 public:
  /// Told of a stored row of which the application will not get everything.
  using OnWarning = std::function<void(std::uint64_t line, const std::string& warning)>;

  Importer(Destination& destination, const Caller& caller, const Os& os, OnWarning on_warning)
      : destination_(&destination), caller_(&caller), os_(&os), on_warning_(std::move(on_warning)) {}

  // Both throw ContentError for a bad row, with the row's own line. The rows before it still need a flush().
  void add(TextPosition start, std::string_view text);
  void flush();

  [[nodiscard]] std::uint64_t stored() const { return stored_; }
  /// Where the last row that is stored ends.
  [[nodiscard]] std::uint64_t last_line() const { return last_line_; }
  /// After an I/O error: how many more rows may or may not be stored.
  [[nodiscard]] std::uint64_t in_doubt() const { return in_doubt_; }

 private:
  struct RowPlace {
    TextPosition start;
    std::uint64_t last_line;
  };

  RecordId next_id();

  Destination* destination_;
  CollectionWriter* writer_ = nullptr;  // Of the batch.
  const Caller* caller_;
  const Os* os_;
  OnWarning on_warning_;
  bool has_schema_ = false;  // When the batch began. Its commit looks again.
  std::vector<Mutation> batch_;
  std::vector<RowPlace> places_;
  std::unordered_set<RecordId> ids_;
  std::size_t bytes_ = 0;
  std::uint64_t stored_ = 0;
  std::uint64_t last_line_ = 0;
  std::uint64_t in_doubt_ = 0;
  std::uint64_t last_tick_ = 0;
};

}  // namespace storhfs
