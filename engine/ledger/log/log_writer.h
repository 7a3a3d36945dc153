#pragma once

#include "engine/ledger/ledger_writer.h"

namespace storhfs {

class LogWriter final : public LedgerWriter {
 public:
  LogWriter(DurableTree& tree, History* history, const Site& site, std::shared_ptr<Ledger> ledger,
            const WriterOptions& options)
      : LedgerWriter(tree, history, site, std::move(ledger)), max_segment_bytes_(options.max_segment_bytes) {}

  /// Makes a new log that has these framed lines from the moment that it exists.
  void create_with(const Ownership& owner, const Ownership& lines_owner, std::string_view lines);

 private:
  std::string lines_to_put(const RecordId& id, std::string_view data, JobRule rule,
                           const Stored& stored) override;
  std::string lines_to_remove(const RecordId& id) override;
  void create_files(const Ownership& owner) override;
  [[nodiscard]] std::uint64_t full_size() const override { return max_segment_bytes_; }
  void start_new_file(const Ownership& owner) override;
  void after_cutting(const Ownership& owner, std::span<const Repairs::Cut> cuts) override;

  std::uint64_t max_segment_bytes_;
};

}  // namespace storhfs
