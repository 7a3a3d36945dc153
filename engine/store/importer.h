#pragma once

#include <unordered_set>
#include "engine/collection/collection_writer.h"
#include "engine/store/destination.h"

namespace storhfs {

/// Stores rows in batches. Whatever goes wrong, the rows before some line are stored and no other is.
class Importer {
 public:
  Importer(Destination& destination, const Caller& caller, const Os& os)
      : destination_(&destination), caller_(&caller), os_(&os) {}

  // Both throw ContentError for a bad row, with the row's own line.
  void add(std::uint64_t line_number, std::string_view line);
  void flush();

  [[nodiscard]] std::uint64_t stored() const { return stored_; }
  /// That of the last row that is stored.
  [[nodiscard]] std::uint64_t last_line() const { return last_line_; }
  /// After an I/O error: how many more rows may or may not be stored.
  [[nodiscard]] std::uint64_t in_doubt() const { return in_doubt_; }

 private:
  RecordId next_id();

  Destination* destination_;
  CollectionWriter* writer_ = nullptr;  // Of the batch.
  const Caller* caller_;
  const Os* os_;
  std::vector<Mutation> batch_;
  std::vector<std::uint64_t> lines_;
  std::unordered_set<RecordId> ids_;
  std::size_t bytes_ = 0;
  std::uint64_t stored_ = 0;
  std::uint64_t last_line_ = 0;
  std::uint64_t in_doubt_ = 0;
  std::uint64_t last_tick_ = 0;
};

}  // namespace storhfs
