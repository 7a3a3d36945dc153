#pragma once

#include "engine/history/chapter_writer.h"

namespace storhfs {

/// The history cannot be written. Nothing in the store has changed.
class HistoryUnwritable : public Error {
 public:
  explicit HistoryUnwritable(const Error& cause)
      : Error(cause.code(), std::string("the history cannot be written: ") + cause.what()) {}
};

/// The entries of one commit to a collection. Add them, call make_durable() and begin_changes(), make the
/// changes, and call confirm(). If it ends sooner, only the entries whose changes the store has will count.
/// The first two steps throw HistoryUnwritable.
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

  History& history_;
  std::string collection_;
  Stage stage_ = Stage::kAdding;
  std::map<uid_t, ChapterWriter> writers_;
  std::map<std::string, std::vector<Ownership>, std::less<>> directories_;
};

}  // namespace storhfs
