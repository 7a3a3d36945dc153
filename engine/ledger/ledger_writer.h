#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/durable/journal.h"
#include "engine/ledger/ledger.h"

namespace storhfs {

/// What the writers of logs and queues share: every change is an append, under the lock.
class LedgerWriter : public CollectionWriter {
 public:
  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const final;
  std::optional<FileStat> stat(const std::optional<RecordId>& id) final;
  ContentPtr read(const RecordId& id) final { return state_ ? ledger_->open(*state_, id) : nullptr; }
  std::optional<RecordImage> image(const RecordId& id) final;
  void require_write(const Caller& caller, const std::optional<RecordId>& id) final;
  void require_change(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) final;
  void require_read(const Caller& caller, const std::optional<RecordId>& id) final;
  void require_sound() final { ledger_->require_sound(false); }
  std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) final;

  void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) final;
  Restart describe(const Caller& caller, const Description& description) final;
  void dissolve(const Caller& caller) final;

  void recover(const Caller& caller) final;
  Repairs repair(const Caller& caller) override;

 protected:
  /// A record as the ledger has it.
  struct Stored {
    StateNumber state = kGone;
    bool same_data = false;  ///< As the put's.
  };

  /// The framed lines that carry out one mutation.
  struct Change {
    RecordId id;
    std::string lines;
    /// Whether it gives other data to a record that stays in our state.
    bool is_edit = false;
  };

  LedgerWriter(DurableTree& tree, History* history, const Site& site, std::shared_ptr<Ledger> ledger);

  [[nodiscard]] Ledger& ledger() const { return *ledger_; }
  /// Under the lock, appends what `lines` returns, and makes it durable.
  void append(const Caller& caller, FunctionRef<std::string()> lines);

  // The framed lines that carry out a mutation. A record that is removed or moved is in our state.
  virtual std::string lines_to_put(const RecordId& id, std::string_view data, JobRule rule,
                                   const Stored& stored) = 0;
  virtual std::string lines_to_remove(const RecordId& id) = 0;
  virtual std::string lines_to_move(const RecordId& /*id*/, const std::string& state) {
    throw Error(EPERM, "a log has no state named " + state);
  }
  /// Under the lock: may reorder the changes of a commit, and add to them.
  virtual void arrange(const Caller& /*caller*/, std::vector<Change>& /*changes*/) {}

  /// Makes the files of an empty collection, unless they are there.
  virtual void create_files(const Ownership& owner) = 0;
  /// The size from which the last file takes no more lines.
  [[nodiscard]] virtual std::uint64_t full_size() const { return UINT64_MAX; }
  virtual void start_new_file(const Ownership& /*owner*/) {}
  /// What is to take the place of a tail that is cut.
  [[nodiscard]] virtual std::string filler() const { return {}; }
  /// Under the lock, after these files have lost lines.
  virtual void after_cutting(const Ownership& /*owner*/, std::span<const Repairs::Cut> /*cuts*/) {}

 private:
  class Appending;

  [[nodiscard]] std::optional<std::string> stored_form(const RecordId& id, std::string_view bytes,
                                                       Dialect dialect) const final;
  void transact(const Caller& caller, std::size_t size, Transaction* ahead,
                FunctionRef<void(Transaction&)> work) final;
  /// As of the last look at the files.
  std::optional<RecordImage> known_image(const RecordId& id,
                                         FunctionRef<Ownership(const std::string&)> owner_of);
  [[nodiscard]] AttributeChange rights_changed_by(const AttributeChange& change) const;
  [[nodiscard]] std::vector<std::string> all_files() const;
  void append_locked(const Ownership& owner, const Ledger::Tail& tail, std::string lines);

  std::optional<StateNumber> state_;
  std::shared_ptr<Ledger> ledger_;
  JournaledLock lock_;
  std::atomic<bool> directories_synced_ = false;
};

}  // namespace storhfs
