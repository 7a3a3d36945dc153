#pragma once

#include "engine/history/history.h"
#include "engine/os/file_lock.h"

namespace storhfs {

/// Null if the chapter is in use, is gone, or may not be opened.
LockPtr try_lock_chapter(const Directory& root, const std::string& path);
/// A file for a chapter that only `owner` can read, since it holds records whatever their modes.
File create_chapter_file(const Directory& directory, const std::string& name, uid_t owner);

/// Appends the entries of one commit to a chapter, which it keeps locked. It never waits for another writer:
/// if the last chapter is in use, it starts a new one.
class ChapterWriter : Pinned {
 public:
  /// `owner` is who may read the chapter.
  ChapterWriter(History& history, const std::string& collection, uid_t owner);

  /// Writes the commit records that writers who died have left out of a collection's chapters.
  static void recover(History& history, const std::string& collection);

  /// For its entries: later than all that the chapter has.
  [[nodiscard]] WallTime time() const { return time_; }
  void add(const HistoryEntry& entry);

  void sync();

  // One of these ends it.
  /// All changes have happened.
  void confirm() { write_commit_record(added_); }
  /// Some may have, and the store says which.
  void judge() { write_commit_record(history_.that_happened(open_->chapter, added_)); }
  /// None has.
  void cancel() const { open_->chapter.file().truncate(start_); }

 private:
  /// A locked chapter in which every entry has its commit record.
  struct Open {
    LockPtr lock;
    Chapter chapter;
    std::uint64_t end = 0;
    WallTime oldest;
    WallTime newest;
  };

  static std::unique_ptr<Open> reopen(History& history, const std::string& path);
  /// Null if it cannot take more. A chapter that is full is closed.
  std::unique_ptr<Open> continued(const std::string& path);
  std::unique_ptr<Open> started(const std::string& collection, uid_t owner);
  void write_out();
  void write_commit_record(std::span<const EntryPlace> happened);

  History& history_;
  WallTime time_;
  std::unique_ptr<Open> open_;
  std::uint64_t start_ = 0;
  std::string unwritten_;
  std::vector<EntryPlace> added_;
};

}  // namespace storhfs
