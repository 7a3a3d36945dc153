#pragma once

#include <span>
#include <vector>

#include "engine/collection/mutation.h"
#include "engine/collection/reports.h"
#include "engine/collection/schema_guard.h"
#include "engine/collection/unique_claim.h"
#include "engine/durable/pending_flag.h"
#include "engine/format/description.h"
#include "engine/history/history.h"
#include "engine/history/history_entry.h"
#include "engine/os/file_lock.h"
#include "engine/util/error.h"

namespace storhfs {

/// An engine's share of one commit. It exists only under the collection's lock, unless it is from
/// CollectionWriter::prestage().
class Transaction : Pinned {
 public:
  Transaction() = default;
  virtual ~Transaction() = default;

  /// Frees the unique values that the record has and `bytes` lack, ahead of its own mutation. `bytes` is
  /// empty for a removal.
  virtual void give_up_unique_values(const RecordId& /*id*/, std::string_view /*bytes*/) {}

  /// From now on a unique value that a mutation gives up stays taken for the later ones.
  virtual void keep_unique_values_taken() {}

  /// The stored record, or null. Each of the next five acts on the record that was read last. If one of them
  /// throws an Error, that mutation is left out and the others go on.
  virtual ContentPtr read(const RecordId& id) = 0;
  /// As the store has it. Unlike read(), it also finds a job in another state.
  virtual std::optional<RecordImage> image(const RecordId& id) = 0;
  /// `bytes` is the put's record as the engine will store it. Like move(), it returns what the record will
  /// be.
  virtual RecordImage put(const RecordId& id, const Put& change, std::string_view bytes) = 0;
  /// For a put whose bytes are there already.
  virtual void keep(const RecordId& id, const AttributeChange& attributes) = 0;
  virtual void remove(const RecordId& id) = 0;
  virtual RecordImage move(const RecordId& /*id*/, const std::string& state) {
    throw Error(EPERM, "this collection has no state named " + state);
  }

  /// Does what can be done before any change shows.
  virtual void prepare() {}
  /// For one that was prestaged: whether so much of it would have to be written again that this is better
  /// done without the lock.
  [[nodiscard]] virtual bool is_stale() const { return false; }
  /// Makes all changes, durably.
  virtual void finish() = 0;
  /// The version that put() or keep() left, once finish() has returned.
  virtual std::optional<Version> written(const RecordId& id, std::string_view bytes) = 0;
};

struct WriterOptions {
  std::uint64_t max_segment_bytes = std::uint64_t{1} << 20U;
};

enum class AfterRefusal : std::uint8_t {
  kGoOn,
  /// The same, but no mutation builds on another: a unique value that one gives up is not free for the
  /// others.
  kGoOnApart,
  kRefuseTheRest,
  /// Unique values are judged on the state that all mutations leave together, so two records can swap theirs.
  kJudgeTheRestAgain,
};

/// The half of a collection that changes it, by storh's rules. It needs no watcher, and no collection yet:
/// the first write makes one. Whatever takes a caller may wait for storh's lock, and may throw LockBusy or
/// EngineChanged before it changes anything. Thread-safe.
class CollectionWriter : Pinned {
 public:
  class Commit;

  /// With a null `history` it records nothing.
  CollectionWriter(DurableTree& tree, History* history, Site site)
      : tree_(tree),
        history_(history),
        site_(std::move(site)),
        pending_flag_(tree, site_.path()),
        import_flag_(PendingFlag::of_import(tree, site_.collection)),
        schema_guard_(tree.root(), site_.collection) {}
  virtual ~CollectionWriter() = default;

  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] PendingFlag& pending_flag() { return pending_flag_; }
  [[nodiscard]] PendingFlag& import_flag() { return import_flag_; }
  /// For a CallerWithLock, who needs several steps to be one.
  [[nodiscard]] LockPtr lock(const Caller& caller);

  /// The one way in which records change. It checks, merges, records and applies mutations of distinct
  /// records, in order and durably, and says what became of each. If it throws, no record has changed.
  /// `ahead` is from prestage(), or null.
  [[nodiscard]] std::vector<Outcome> commit(const Caller& caller, std::span<const Mutation> mutations,
                                            AfterRefusal after_refusal = AfterRefusal::kGoOn,
                                            Transaction* ahead = nullptr);
  /// Writes and syncs, without the lock, the files that a commit of these mutations would need now. The
  /// commit uses those that are still right. Null if there is nothing to gain, or if it fails: the commit
  /// then says why.
  [[nodiscard]] std::unique_ptr<Transaction> prestage(const Caller& caller,
                                                      std::span<const Mutation> mutations,
                                                      AfterRefusal after_refusal);

  /// The file whose permissions say who may read the record; without an id, the description.
  [[nodiscard]] virtual std::string backing_path(const std::optional<RecordId>& id) const = 0;
  [[nodiscard]] virtual std::optional<FileStat> stat(const std::optional<RecordId>& id) = 0;
  [[nodiscard]] virtual ContentPtr read(const RecordId& id) = 0;
  /// Unlike read(), it also finds a job in another state.
  [[nodiscard]] virtual std::optional<RecordImage> image(const RecordId& id) = 0;
  /// Throws EACCES if the backing files would not let the caller add, replace or remove it.
  virtual void require_write(const Caller& caller, const std::optional<RecordId>& id) = 0;
  /// The same for set_attributes(). It may throw EPERM too.
  virtual void require_change(const Caller& caller, const std::optional<RecordId>& id,
                              const AttributeChange& change) = 0;
  /// The same for reading the record; without an id, for getting at any record.
  virtual void require_read(const Caller& caller, const std::optional<RecordId>& id) = 0;
  /// About how many bytes a removal of the record has to write.
  [[nodiscard]] virtual std::uint64_t room_to_remove(const RecordId& /*id*/) { return 0; }
  /// Throws EIO if the collection is too damaged to take any change.
  virtual void require_sound() {}
  /// Throws ContentError unless `bytes` is a record that this engine can keep. Returns what it would store,
  /// unless that is `bytes`.
  std::optional<std::string> check_format(const RecordId& id, std::string_view bytes) const {
    return stored_form(id, bytes, Dialect::kNew);
  }
  /// Null if these records have none, as jobs that are done have no payload.
  [[nodiscard]] std::shared_ptr<const Schema> schema();
  /// Foresees, without the lock, whether `record` would add a violation of the schema. Throws ContentError.
  void check_schema(std::string_view record, FunctionRef<ContentPtr()> stored);
  /// Foresees what commit() would say of a record's format and its unique values. Throws ContentError.
  virtual std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) = 0;

  virtual void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                              const AttributeChange& change) = 0;
  /// Creates the collection or changes its indexes.
  virtual Restart describe(const Caller& caller, const Description& description) = 0;
  /// Removes the engine's files and leaves a plain directory. Throws ENOTEMPTY if they hold anything.
  virtual void dissolve(const Caller& caller) = 0;
  /// Puts right what a writer that died has left.
  virtual void recover(const Caller& caller) = 0;
  /// What storh's repair() does, but that nothing is lost.
  virtual Repairs repair(const Caller& caller) = 0;

 protected:
  [[nodiscard]] DurableTree& tree() const { return tree_; }

  /// Checks a record's format. Returns the bytes that the engine stores for it, unless they are `bytes`.
  [[nodiscard]] virtual std::optional<std::string> stored_form(const RecordId& id, std::string_view bytes,
                                                               Dialect dialect) const = 0;
  /// Does `work` under the lock, with a transaction for `size` mutations.
  virtual void transact(const Caller& caller, std::size_t size, Transaction* ahead,
                        FunctionRef<void(Transaction&)> work) = 0;
  /// A transaction that needs no lock, and is never finished. Null if the engine has none.
  [[nodiscard]] virtual std::unique_ptr<Transaction> begin_ahead(const Caller& /*caller*/,
                                                                 std::size_t /*size*/) {
    return nullptr;
  }

 private:
  DurableTree& tree_;
  History* history_;
  Site site_;
  PendingFlag pending_flag_;
  PendingFlag import_flag_;
  SchemaGuard schema_guard_;
};

/// commit(), and then require_success() of each outcome.
void commit_all(CollectionWriter& writer, const Caller& caller, std::span<const Mutation> mutations);
void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation);

}  // namespace storhfs
