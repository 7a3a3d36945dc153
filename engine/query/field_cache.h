#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include "engine/format/id_index.h"
#include "engine/query/datum.h"
#include "engine/util/function_ref.h"
#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

class FieldCache;

/// The memory that all field caches share. Those that were used longest ago give theirs up. Thread-safe.
class FieldBudget : Pinned {
 public:
  explicit FieldBudget(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  friend class FieldCache;

  /// Empties caches other than `user` until `bytes` more fit.
  void make_room(const std::shared_ptr<FieldCache>& user, std::size_t bytes);
  /// False, with nothing taken, if they do not fit.
  bool take(std::size_t bytes);

  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
  Mutex mutex_;
  std::list<std::weak_ptr<FieldCache>> users_ GUARDED_BY(mutex_);  // Last used last.
};

/// What queries have read of one collection, so that a write costs the next query one record, not a scan.
/// Thread-safe.
class FieldCache : public std::enable_shared_from_this<FieldCache>, Pinned {
 public:
  /// Counts changes.
  enum class Generation : std::uint64_t {};

  struct Answer {
    std::string question;
    Generation generation;
    Instant time;
    std::vector<RecordId> ids;
  };

  explicit FieldCache(FieldBudget& budget) : budget_(budget) {}
  ~FieldCache() { clear(); }

  void forget(const RecordId& id);
  void forget_if(FunctionRef<bool(const RecordId&)> doubtful);
  /// For a collection whose changes may go unseen: forgets everything, if the oldest is older than `ttl`.
  void expire(Instant now, Duration ttl);
  void clear();

  [[nodiscard]] Generation generation();
  /// Sorted. Empty if that is not known any more.
  [[nodiscard]] std::optional<std::vector<RecordId>> changed_since(Generation generation);

  /// Visits those of `ids` that it has, under its lock.
  void find(const std::string& field, std::span<const RecordId> ids,
            FunctionRef<void(std::size_t number, const Datum&)> visit);
  /// Keeps as many as fit, but not those whose records have changed since they were read at `generation`.
  void add(const std::string& field, Generation generation, std::vector<std::pair<RecordId, Datum>> data);

  /// The latest answer to each of a few questions, however old. Null if there is none.
  [[nodiscard]] std::shared_ptr<const Answer> answer_to(const std::string& question);
  void keep(std::shared_ptr<const Answer> answer);

 private:
  using Cell = std::pair<RecordId, Datum>;
  struct Column {
    SortedById<Cell, &Cell::first> data;
    std::size_t bytes = 0;
    std::uint64_t last_use = 0;
  };

  std::optional<std::vector<RecordId>> changed_since_locked(Generation generation) const REQUIRES(mutex_);
  void erase(Column& column, const RecordId& id) REQUIRES(mutex_);
  /// False if `kept` is the only one.
  bool drop_a_column(const std::string& kept) REQUIRES(mutex_);

  FieldBudget& budget_;
  Mutex mutex_;
  std::uint64_t generation_ GUARDED_BY(mutex_) = 0;
  bool in_use_ GUARDED_BY(mutex_) = false;
  std::deque<RecordId> last_changes_ GUARDED_BY(mutex_);
  std::map<std::string, Column> columns_ GUARDED_BY(mutex_);
  std::uint64_t uses_ GUARDED_BY(mutex_) = 0;
  Instant emptied_ GUARDED_BY(mutex_) = Instant::min();
  std::deque<std::shared_ptr<const Answer>> answers_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
