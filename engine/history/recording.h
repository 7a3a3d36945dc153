#pragma once

#include "engine/history/chapter_writer.h"

namespace storhfs {

/// The entries of one commit to a collection. Add them, call make_durable() and begin_changes(), make the
/// changes, and call confirm(). If it ends sooner, only the entries whose changes the store has will count.
/// The first two steps throw HistoryUnwritable.
///
/// The commit record is not synced. Where it is missing, a change counts as having happened if the record
/// holds at least one of the values that it set. A pending change is recorded with the time at which it was
/// acknowledged, so the history is in the order in which people acted.
class Recording : Pinned {
 public:
  Recording(History& history, std::string collection)
      : history_(history), collection_(std::move(collection)) {}
  ~Recording();

  /// Gives the entry its time, which it returns, and the rights of its directories unless it has them.
  WallTime add(HistoryEntry entry);
  void make_durable();
  void begin_changes() { stage_ = Stage::kChanging; }
  void confirm() { stage_ = Stage::kConfirmed; }

 private:
  enum class Stage : std::uint8_t { kAdding, kChanging, kConfirmed };

  const std::vector<Ownership>& directories_down_to(std::string_view path);
  [[nodiscard]] uid_t chapter_owner(const HistoryEntry& entry) const;
  void require_room();

  History& history_;
  std::string collection_;
  Stage stage_ = Stage::kAdding;
  /// Of the entries that were added since the last look at the disk, unless their room was promised.
  std::uint64_t unchecked_bytes_ = 0;
  HistoryRoom::Need need_ = HistoryRoom::Need::kUsual;
  std::map<uid_t, ChapterWriter> writers_;
  std::map<std::string, std::vector<Ownership>, std::less<>> directories_;
};

}  // namespace storhfs
