#include "engine/history/former_rights.h"

#include <algorithm>

#include "engine/history/history_paths.h"
#include "engine/os/own_rights.h"
#include "engine/util/error.h"

namespace storhfs {

void FormerRights::read_on(const std::string& path, Known& known) const {
  auto file = known.rest.is_closed ? std::nullopt : root_.find_file(path);
  if (!file) return;
  const FileStat stat = file->stat();
  if (stat.inode != known.inode) known = {stat.inode};
  if (stat.size == known.rest.commit_records_end) return;
  const Chapter chapter(std::move(*file));
  auto places = known.rest.end == 0 ? chapter.index() : std::nullopt;
  known.rest.is_closed = places.has_value();
  if (!places) {
    chapter.read_on(known.rest);
    places = std::exchange(known.rest.confirmed, {});
    std::ranges::copy(known.rest.doubtful, std::back_inserter(*places));  // In doubt, it stays private.
  }
  for (const EntryPlace& place : *places) {
    if (place.head.kind == ChangeKind::kDelete || place.head.kind == ChangeKind::kMove)
      known.departures[place.head.record] = place;
  }
}

void FormerRights::catch_up() {
  const Lock lock(mutex_);
  read_chapters();
}

void FormerRights::read_chapters() {
  const std::vector<std::string> paths = chapters_in(root_, history_directory_of(collection_));
  std::erase_if(chapters_,
                [&](const auto& entry) { return !std::ranges::binary_search(paths, entry.first); });
  for (const std::string& path : paths) {
    Known& known = chapters_[path];
    // As for any reader of the history, a chapter that cannot be read has no entries.
    unless_it_fails([&] {
      read_on(path, known);
      return true;
    });
  }
}

std::optional<HistoryEntry> FormerRights::last_departure(const RecordId& id) {
  const std::string* path = nullptr;
  EntryPlace last;
  for (const auto& [each, known] : chapters_) {
    const auto found = known.departures.find(record_key(id));
    if (found == known.departures.end() || found->second.head.time < last.head.time) continue;
    path = &each;
    last = found->second;
  }
  if (path == nullptr) return std::nullopt;
  return Chapter(root_.open_file(*path, O_RDONLY)).entry_at(last);
}

std::optional<Ownership> FormerRights::of(const RecordId& id) {
  std::optional<HistoryEntry> entry;
  const Lock lock(mutex_);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      if (attempt > 0) read_chapters();
      entry = last_departure(id);
      break;
    } catch (const Error&) {
      chapters_.clear();  // An erasure may have moved the entries of a closed chapter.
    }
  }
  if (!entry || entry->id != id || !entry->before) return std::nullopt;
  Ownership had = entry->before->owner;
  // Whoever keeps the chapter could have written any owner there.
  if (entry->keeper != 0 && entry->keeper != ::geteuid() && entry->keeper != had.uid)
    had.uid = usual_record_ownership(root_, collection_).uid;
  return had;
}

std::optional<Ownership> FormerRights::of_private(const RecordId& id) {
  auto had = of(id);
  return had && shuts_out_more(*had, usual_record_ownership(root_, collection_)) ? std::move(had)
                                                                                 : std::nullopt;
}

}  // namespace storhfs
