#pragma once

#include "engine/ledger/ledger_writer.h"

namespace storhfs {

/// Writes to one state of a queue.
class QueueWriter final : public LedgerWriter {
 public:
  QueueWriter(DurableTree& tree, const Site& site, std::shared_ptr<Ledger> ledger,
              const WriterOptions& /*options*/)
      : LedgerWriter(tree, site, std::move(ledger)) {}

  void move_to_state(const Caller& caller, const RecordId& id, const std::string& state) override;

  /// Also requeues the jobs that were claimed an hour or more ago.
  Repairs repair(const Caller& caller) override;

 private:
  std::string lines_for(const Mutation& mutation, const std::optional<std::string>& data,
                        const Stored& stored) override;
  void create_files(const Ownership& owner) override;
};

}  // namespace storhfs
