#pragma once

#include <thread>

#include "engine/bulk/bulk_target.h"
#include "engine/bulk/pacer.h"

namespace storhfs {

/// The one door for many writes to a directory. Its user fills a batch while there is room, commits it, and
/// repeats. A batch's files are written before the lock is taken, and it is only as large as can be installed
/// while the application waits. Not thread-safe.
class BulkWriter : Pinned {
 public:
  /// What has become of a mutation that was not withdrawn.
  struct Done {
    RecordId id;
    /// In the order of add().
    std::size_t number;
    Outcome outcome;
  };
  using Outcomes = std::vector<Done>;
  /// Both run under the lock, unless that could not be taken.
  struct Hooks {
    /// Has the last word on each mutation in turn. It may change it, or withdraw it.
    std::function<void(std::optional<Mutation>&)> confirm;
    std::function<void(const Outcomes&)> finish;
  };

  /// For a command. Without `is_live`, nobody else uses the store, and batches are as large as they get.
  BulkWriter(BulkTarget& target, const std::string& path, bool is_live = true)
      : target_(&target), writer_(target.writer(path)), pacer_(is_live ? &own_pacer_ : nullptr) {}
  /// For the changes that a mount has pending.
  BulkWriter(DirectoryWriter& writer, Pacer& pacer) : writer_(writer), pacer_(&pacer) {}

  [[nodiscard]] const std::string& path() const { return writer_.path(); }
  [[nodiscard]] std::shared_ptr<CollectionWriter> engine() const {
    return engine_ && !empty() ? engine_ : writer_.current();
  }
  [[nodiscard]] bool empty() const { return batch_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool is_locked_by(const Caller& caller) const {
    return caller.held_lock(site().lock_path()) != nullptr;
  }
  /// For another record than those in the batch. `old_bytes` is the size of what it replaces, if that is
  /// known.
  void add(Mutation mutation, std::size_t old_bytes = 0);

  /// Commits the batch and empties it. Every failure is an outcome. It may also leave the batch as it is, and
  /// return nothing or throw LockBusy or EINTR. Then call it again, if possible without holding the lock.
  [[nodiscard]] Outcomes commit(const Caller& caller, AfterRefusal after_refusal = AfterRefusal::kGoOn,
                                const Hooks& hooks = {});

 private:
  [[nodiscard]] Site site() const;
  LockPtr prestage_and_lock(const Caller& caller, AfterRefusal after_refusal);
  Outcomes commit_confirmed(const Hooks& hooks, FunctionRef<std::vector<Outcome>()> commit);
  std::vector<Outcome> commit_over_removals(const Caller& holder, AfterRefusal after_refusal);
  Outcomes end_batch(Outcomes outcomes);

  BulkTarget* target_ = nullptr;
  DirectoryWriter& writer_;
  Pacer own_pacer_;
  Pacer* pacer_;

  std::vector<Mutation> batch_;
  std::vector<RecordId> ids_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  bool edits_pending_jobs_ = false;
  /// The engine must outlive its transaction.
  std::shared_ptr<CollectionWriter> engine_;
  std::unique_ptr<Transaction> ahead_;
  int stale_attempts_ = 0;
  std::jthread retiring_;
};

/// As require_success(), but the reason says so if the record may have changed all the same.
void require_done(const Outcome& outcome);

}  // namespace storhfs
