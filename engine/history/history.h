#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "engine/history/chapter.h"
#include "engine/history/history_room.h"
#include "engine/history/history_settings.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// A root's history, as one process has it: what its recordings and readers share. Nothing is read until it
/// is used. Thread-safe.
class History : Pinned {
 public:
  /// What the store has now of a record, or without an id of the description.
  using LookUp = std::function<std::optional<RecordImage>(const std::string& collection,
                                                          const std::optional<RecordId>&)>;

  History(DurableTree& tree, LookUp look_up) : tree_(tree), look_up_(std::move(look_up)) {}

  [[nodiscard]] DurableTree& tree() const { return tree_; }
  [[nodiscard]] const Directory& root() const { return tree_.root(); }
  [[nodiscard]] const HistoryRoom& room() const { return room_; }
  /// For an entry with this many bytes of records. Null if the history is off. Throws HistoryUnwritable.
  [[nodiscard]] HistoryRoom::Promise promise_room(std::uint64_t bytes) {
    return settings().is_on() ? room_.promise(bytes + HistoryRoom::kEntryBytes) : nullptr;
  }

  /// The store's, unless follow() was called.
  [[nodiscard]] HistorySettings settings();
  void follow(const HistorySettings& settings);
  /// Changes without an operation of their own are one operation.
  [[nodiscard]] OperationPtr own_operation();
  /// The clock's time if possible, but later than all that any process has recorded in this root. It leaves
  /// room for moment_before().
  [[nodiscard]] WallTime next_time();
  /// From now on, next_time() is later than this.
  void stay_after(WallTime time);
  /// No earlier than any entry.
  [[nodiscard]] WallTime latest_time();

  /// Shows `use` what an open chapter holds. Only what was added since the last call is read.
  void with_contents(const Chapter& chapter, FunctionRef<void(const ChapterContents&)> use);
  /// Of the chapter's entries. Throws EIO if it is damaged.
  [[nodiscard]] WallTime newest_time_in(const Chapter& chapter);
  /// Those of `doubtful` whose changes the store has.
  [[nodiscard]] std::vector<EntryPlace> that_happened(const Chapter& chapter,
                                                      std::span<const EntryPlace> doubtful) const;

  /// The chapter that this process last wrote for a collection and owner; empty if none.
  [[nodiscard]] std::string last_chapter(const std::string& collection, uid_t owner);
  void set_last_chapter(const std::string& collection, uid_t owner, std::string path);
  // Both bring the next trim nearer.
  void grew_by(std::uint64_t bytes) { growth_ += bytes; }
  void started_chapter() { has_new_chapter_ = true; }
  /// Trims the history if it has grown enough since the last time. A failure waits for the next.
  void trim_if_due() {
    if (trims_put_off_ == 0) trim_now_if_due();
  }
  /// Trims wait for the end of the result. Keep it for longer than a lock that the application may wait for.
  [[nodiscard]] std::shared_ptr<void> put_off_trims();

 private:
  struct KnownChapter {
    Mutex mutex;
    ChapterContents contents GUARDED_BY(mutex);
    std::atomic<std::uint64_t> last_use = 0;
  };

  std::shared_ptr<KnownChapter> known(const Chapter& chapter);
  void trim_now_if_due();
  WallTime latest_time_locked() REQUIRES(time_mutex_);
  void set_latest_time(WallTime time) REQUIRES(time_mutex_);

  DurableTree& tree_;
  LookUp look_up_;
  HistoryRoom room_{root()};
  std::atomic<std::uint64_t> growth_ = 0;
  std::atomic<std::size_t> trims_put_off_ = 0;
  std::atomic<bool> has_new_chapter_ = false;
  std::atomic<Instant> next_idle_trim_ = Instant::min();
  Mutex mutex_;
  std::optional<HistorySettings> settings_ GUARDED_BY(mutex_);
  OperationPtr own_operation_ GUARDED_BY(mutex_);
  std::map<std::pair<std::string, uid_t>, std::string> last_chapters_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
  std::map<std::uint64_t, std::shared_ptr<KnownChapter>> known_ GUARDED_BY(mutex_);  // By their salts.
  std::uint64_t uses_ GUARDED_BY(mutex_) = 0;
  Mutex time_mutex_;  // Taken before the others.
  std::optional<WallTime> latest_time_ GUARDED_BY(time_mutex_);
};

}  // namespace storhfs
