#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/durable/journaled_lock.h"
#include "engine/ledger/ledger.h"

namespace storhfs {

/// What the writers of logs and queues share: every change is an append, under the lock.
class LedgerWriter : public CollectionWriter {
 public:
  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const final;
  std::optional<FileStat> stat(const std::optional<RecordId>& id) final;
  ContentPtr read(const RecordId& id) final { return state_ ? ledger_->open(*state_, id) : nullptr; }
  void require_write(const Caller& caller, const std::optional<RecordId>& id) final;
  void require_sound() final { ledger_->require_sound(false); }
  std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) final;
  std::vector<std::exception_ptr> commit(const Caller& caller, std::span<const Mutation> mutations) final;
  void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) final;
  void describe(const Caller& caller, const Description& description) final;
  void dissolve(const Caller& caller) final;
  void wait_for_lock(const Caller& caller) final;
  void recover(const Caller& caller) final;
  Repairs repair(const Caller& caller) override;

 protected:
  /// A record as the ledger has it.
  struct Stored {
    StateNumber state = kGone;
    bool same_data = false;  ///< As the mutation's.
  };

  LedgerWriter(DurableTree& tree, const Site& site, std::shared_ptr<Ledger> ledger);

  [[nodiscard]] DurableTree& tree() const { return tree_; }
  [[nodiscard]] Ledger& ledger() const { return *ledger_; }
  /// Under the lock, appends what `lines` returns, and makes it durable.
  void append(const Caller& caller, FunctionRef<std::string()> lines);

  /// The framed lines that carry out a mutation; none if it changes nothing. Without `data` it is a removal
  /// of a record that is in our state.
  virtual std::string lines_for(const Mutation& mutation, const std::optional<std::string>& data,
                                const Stored& stored) = 0;
  /// Makes the files of an empty collection, unless they are there.
  virtual void create_files(const Ownership& owner) = 0;
  /// The size from which the last file takes no more lines.
  [[nodiscard]] virtual std::uint64_t full_size() const { return UINT64_MAX; }
  virtual void start_new_file(const Ownership& /*owner*/) {}
  /// Under the lock, after these files have lost lines.
  virtual void after_cutting(const Ownership& /*owner*/, std::span<const Repairs::Cut> /*cuts*/) {}

 private:
  [[nodiscard]] std::string data_of(const RecordId& id, std::string_view bytes) const;
  std::string lines_for(const Mutation& mutation, const std::optional<std::string>& data);
  void append_locked(const Ownership& owner, const Ledger::Tail& tail, std::string lines);

  DurableTree& tree_;
  std::optional<StateNumber> state_;
  std::shared_ptr<Ledger> ledger_;
  JournaledLock lock_;
  bool directories_synced_ = false;  // Guarded by lock_.
};

}  // namespace storhfs
