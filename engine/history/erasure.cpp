#include "engine/history/erasure.h"

#include <algorithm>

#include "engine/history/chapter_writer.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

void write_successor(const Chapter& old, File file, std::span<const EntryPlace> kept) {
  const Chapter successor = Chapter::start(std::move(file), old.collection());
  std::vector<EntryPlace> places;
  std::uint64_t end = successor.header_size();
  for (const EntryPlace& place : kept) {
    std::string frame;
    successor.add_frame(frame, FrameType::kEntry, encode_entry(old.entry_at(place)));
    successor.file().write_at(end, frame);
    places.push_back({place.head, std::exchange(end, end + frame.size())});
  }
  std::string ending;
  successor.add_commit_record(ending, places);
  successor.add_index(ending, places);
  successor.file().write_at(end, ending);
  successor.file().apply({.mtime = old.file().stat().mtime});
  successor.file().sync();
}

/// One name for each chapter. So a second try finds what a crash has left, which may hold what must go then.
std::string successor_name(std::string_view name) { return '.' + std::string(name) + ".new"; }

}  // namespace

std::uint64_t erase_from_chapter(const Caller& caller, History& history, const std::string& path,
                                 FunctionRef<bool(const HistoryEntry&)> must_go) {
  const LockPtr lock = FileLock::take_existing(caller, history.root(), path);
  if (!lock) return 0;
  const Directory directory = history.root().open_directory(std::string(parent_path(path)), O_RDONLY);
  const std::string name(base_name(path));
  directory.remove_file(successor_name(name));

  const Chapter chapter(history.root().open_file(path, O_RDONLY));
  ChapterContents contents;
  chapter.read_on(contents);
  std::ranges::copy(history.that_happened(chapter, contents.doubtful),
                    std::back_inserter(contents.confirmed));
  bool must_rewrite = contents.is_damaged || contents.commit_records_end != chapter.file().stat().size;
  if (contents.is_closed && !contents.is_damaged) must_rewrite = !chapter.index();
  std::vector<EntryPlace> kept;
  std::uint64_t erased = 0;
  chapter.for_each_frame(
      chapter.header_size(), [&](FrameType type, std::uint64_t offset, std::string_view payload) {
        if (type != FrameType::kEntry) return;
        const HistoryEntry entry = decode_entry(payload, chapter.collection());
        const bool counts = std::ranges::binary_search(contents.confirmed, offset, {}, &EntryPlace::offset);
        if (!must_go(entry)) {
          if (counts) kept.push_back({EntryHead::of(entry), offset});
          return;
        }
        must_rewrite = true;
        if (counts && !is_undo_marker(entry.kind)) ++erased;
      });
  if (!must_rewrite) return 0;

  if (kept.empty()) {
    directory.remove_file(name);
  } else {
    try {
      write_successor(chapter,
                      create_chapter_file(directory, successor_name(name), chapter.file().stat().uid), kept);
      directory.rename(successor_name(name), directory, name);
    } catch (const Error&) {
      directory.try_remove_tree(successor_name(name));
      throw;
    }
  }
  directory.sync();
  return erased;
}

}  // namespace storhfs
