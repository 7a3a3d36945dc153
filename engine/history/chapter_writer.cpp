#include "engine/history/chapter_writer.h"

#include <algorithm>

#include "engine/durable/state_directory.h"
#include "engine/history/history_paths.h"
#include "engine/history/limits.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {

LockPtr try_lock_chapter(const Directory& root, const std::string& path) {
  try {
    return FileLock::take_existing(CallerWithPatience(Caller(), Duration::zero()), root, path);
  } catch (const LockBusy&) {
    return nullptr;
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    return nullptr;
  }
}

File create_chapter_file(const Directory& directory, const std::string& name, uid_t owner) {
  File file = directory.open_file(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  // A root that may not chown keeps it.
  unless_it_fails_with({EPERM}, [&] {
    if (owner != ::geteuid()) file.apply({.uid = owner});
  });
  return file;
}

std::unique_ptr<ChapterWriter::Open> ChapterWriter::reopen(History& history, const std::string& path) {
  LockPtr lock = try_lock_chapter(history.root(), path);
  if (!lock) return nullptr;
  auto open = std::make_unique<Open>(Open{std::move(lock), Chapter(history.root().open_file(path, O_RDWR))});
  const Chapter& chapter = open->chapter;
  std::vector<EntryPlace> doubtful;
  bool is_closed = false;
  history.with_contents(chapter, [&](const ChapterContents& contents) {
    is_closed = contents.is_closed;
    doubtful = contents.doubtful;
    open->end = contents.end;
    open->newest = contents.newest;
    open->oldest = contents.confirmed.empty() ? contents.newest : contents.confirmed.front().head.time;
  });
  if (is_closed) return nullptr;
  if (chapter.file().stat().size > open->end) chapter.file().truncate(open->end);
  if (!doubtful.empty()) {
    std::string commit_record;
    chapter.add_commit_record(commit_record, history.that_happened(chapter, doubtful));
    chapter.file().write_at(open->end, commit_record);
    chapter.file().sync();
    open->end += commit_record.size();
  }
  return open;
}

void ChapterWriter::recover(History& history, const std::string& collection) {
  for (const std::string& path : chapters_in(history.root(), history_directory_of(collection))) {
    try {
      if (Chapter(history.root().open_file(path, O_RDONLY)).index()) continue;
      if (const auto open = reopen(history, path)) history.stay_after(open->newest);
    } catch (const Error&) {
      continue;  // Readers judge what has no commit record, and tell of damage.
    }
  }
}

std::unique_ptr<ChapterWriter::Open> ChapterWriter::continued(const std::string& path) {
  // Damage stops no save.
  auto open = unless_it_fails_with({EIO, EROFS, EACCES}, [&] { return reopen(history_, path); });
  if (!open) return nullptr;
  if (time_ <= open->newest) {
    history_.stay_after(open->newest);
    time_ = history_.next_time();
  }
  const HistorySettings settings = history_.settings();
  if (open->newest == WallTime() ||
      (open->end < settings.chapter_size() && time_ - open->oldest < settings.chapter_age()))
    return open;

  std::string index;
  history_.with_contents(open->chapter, [&](const ChapterContents& contents) {
    open->chapter.add_index(index, contents.confirmed);
  });
  const File& file = open->chapter.file();
  const WallTime last_written = file.stat().mtime;
  file.write_at(open->end, index);
  file.apply({.mtime = last_written});  // Chapters expire by their mtime.
  file.sync();
  return nullptr;
}

std::unique_ptr<ChapterWriter::Open> ChapterWriter::started(const std::string& collection, uid_t owner) {
  const Directory directory =
      StateDirectory(history_.tree()).directory(join_path(kHistoryName, StateDirectory::key_for(collection)));
  // Others see it only once it is locked and has its header.
  const std::string temporary = temporary_name();
  const std::string new_name = new_chapter_name(time_, owner);
  try {
    Chapter chapter = Chapter::start(create_chapter_file(directory, temporary, owner), collection);
    const LockPtr lock = FileLock::take_existing(Caller(), directory, temporary);
    chapter.file().sync();
    directory.rename(temporary, directory, new_name);
    directory.sync();
    history_.set_last_chapter(collection, owner, join_path(directory.path(), new_name));
    history_.started_chapter();
    const std::uint64_t end = chapter.header_size();
    return std::make_unique<Open>(Open{lock, std::move(chapter), end});
  } catch (const Error&) {
    directory.try_remove_tree(temporary);
    throw;
  }
}

ChapterWriter::ChapterWriter(History& history, const std::string& collection, uid_t owner)
    : history_(history), time_(history.next_time()) {
  const std::string last = history.last_chapter(collection, owner);
  if (!last.empty()) open_ = continued(last);
  if (!open_) {
    std::vector<std::string> paths = chapters_in(history.root(), history_directory_of(collection));
    std::erase_if(paths, [&](const std::string& path) { return owner_of_chapter(path) != owner; });
    if (!paths.empty() && paths.back() != last) open_ = continued(paths.back());
    if (open_) history.set_last_chapter(collection, owner, paths.back());
  }
  if (!open_) open_ = started(collection, owner);
  start_ = open_->end;
}

void ChapterWriter::write_out() {
  open_->chapter.file().write_at(open_->end, unwritten_);
  open_->end += unwritten_.size();
  history_.grew_by(unwritten_.size());
  unwritten_.clear();
}

void ChapterWriter::add(const HistoryEntry& entry) {
  const std::uint64_t offset = open_->end + unwritten_.size();
  open_->chapter.add_frame(unwritten_, FrameType::kEntry, encode_entry(entry));
  added_.push_back({EntryHead::of(entry), offset});
  if (unwritten_.size() >= history_limits::kWorthWriting) write_out();
}

void ChapterWriter::sync() {
  write_out();
  open_->chapter.file().sync();
}

/// It is not synced. If it is lost, the store still shows what has happened.
void ChapterWriter::write_commit_record(std::span<const EntryPlace> happened) {
  open_->chapter.add_commit_record(unwritten_, happened);
  write_out();
  open_->chapter.file().apply({.mtime = time_});  // So the mtimes are in order too, whatever the clock does.
}

}  // namespace storhfs
