#pragma once

#include "engine/format/queue_format.h"
#include "engine/ledger/ledger_writer.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Writes to one state of a queue.
class QueueWriter final : public LedgerWriter {
 public:
  QueueWriter(DurableTree& tree, History* history, const Site& site, std::shared_ptr<Ledger> ledger,
              const WriterOptions& /*options*/)
      : LedgerWriter(tree, history, site, std::move(ledger)) {}

  /// Also requeues the jobs that were claimed an hour or more ago.
  Repairs repair(const Caller& caller) override;

 private:
  std::string lines_to_put(const RecordId& id, std::string_view data, JobRule rule,
                           const Stored& stored) override;
  std::string lines_to_remove(const RecordId& id) override;
  std::string lines_to_move(const RecordId& id, const std::string& state) override;
  /// An enqueue sends a job to the back. So the jobs behind one that is edited are enqueued again too.
  void arrange(const Caller& caller, std::vector<Change>& changes) override;
  /// Throws EBADMSG once one thread's edits, one job at a time, have copied too much.
  void count_copies(pid_t thread, std::uint64_t bytes);
  [[nodiscard]] JobEvents events_of(const RecordId& id) const { return {id, tree().root().os().wall_time()}; }
  void create_files(const Ownership& owner) override;
  [[nodiscard]] std::string filler() const override;

  Mutex mutex_;
  pid_t last_editor_ GUARDED_BY(mutex_) = 0;
  std::uint64_t copied_for_it_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
