#include "fusefs/past/deleted_directory.h"

#include "fusefs/tree/limits.h"

namespace storhfs {
namespace {

/// Whether the mount shows the record, in any state.
bool is_shown(DirectoryNode& directory, const HistoryEntry& entry, const RecordId& id) {
  if (!layout_of(entry.engine).has_jobs()) return directory.names().exists(id);
  Saves& saves = directory.volume().writable();
  const auto image = saves.of(entry.collection)->writer.current()->image(id);
  if (!image) return false;
  const auto pending = saves.of(Site{entry.engine, entry.collection, image->state}.path())->overlay.find(id);
  return !pending || !pending->is_removal();
}

/// By their keys, the records in the scope whose last removal or move was a removal.
std::unordered_map<std::uint64_t, VisibleHistory::Found> last_removals(VisibleHistory& history) {
  HistoryCursor cursor(history.reader(), [&](const EntryHead& head, const std::string& collection) {
    return (head.kind == ChangeKind::kDelete || head.kind == ChangeKind::kMove) &&
           collection == history.scope().top() && history.scope().may_contain(head, collection);
  });
  std::unordered_map<std::uint64_t, VisibleHistory::Found> last;
  for (; const auto found = cursor.peek(); cursor.advance()) last.try_emplace(found->head().record, *found);
  std::erase_if(last, [](const auto& entry) { return entry.second.head().kind != ChangeKind::kDelete; });
  return last;
}

/// Empty unless the record is missing from `directory`, and the caller may read it.
std::optional<HistoryEntry> if_deleted(const Caller& caller, DirectoryNode& directory,
                                       VisibleHistory& history, const VisibleHistory::Found& removal) {
  auto entry = history.load(caller, removal);
  const std::string state = directory.watched().site().value_or(Site()).state;
  if (!entry || !entry->id || !entry->before || (!state.empty() && entry->before->state != state) ||
      is_shown(directory, *entry, *entry->id))
    return std::nullopt;
  return entry;
}

HistoryScope scope_of(DirectoryNode& directory) {
  return HistoryScope::of_directory(directory.store().root(), directory.backing_path());
}

}  // namespace

std::vector<RecordId> deleted_ids(const Caller& caller, DirectoryNode& directory) {
  directory.collection_to_list(caller);
  VisibleHistory history = history_in(directory.volume(), scope_of(directory));
  std::vector<RecordId> ids;
  for (const auto& [key, removal] : last_removals(history)) {
    caller.stop_if_interrupted();
    if (const auto entry = if_deleted(caller, directory, history, removal); entry && entry->id)
      ids.push_back(*entry->id);
  }
  return ids;
}

std::optional<RecordImage> DeletedDirectory::from_last_search(const Caller& caller, const RecordId& id) {
  const Os& os = directory().store().os();
  const std::uint64_t removals = directory().volume().writable().authors().removals;
  const Lock lock(mutex_);
  if (!search_.history || search_.removals_then != removals || os.now() >= search_.expires) {
    auto history = std::make_unique<VisibleHistory>(history_in(directory().volume(), scope_of(directory())));
    auto found = last_removals(*history);
    search_ = {std::move(history), std::move(found), removals, os.now() + tree_limits::kUnwatchedTtl};
  }
  const auto removal = search_.removals.find(record_key(id));
  if (removal == search_.removals.end()) return std::nullopt;
  const auto entry = if_deleted(caller, directory(), *search_.history, removal->second);
  return entry && entry->id == id ? entry->before : std::nullopt;
}

std::optional<Entry> DeletedDirectory::lookup(const Caller& caller, std::string_view name) {
  const auto id = RecordId::from_file_name(name);
  if (!id) return std::nullopt;
  auto image = from_last_search(caller, *id);
  if (!image) {
    // Another mount may just have removed it, or the caller may read it but not list it.
    VisibleHistory history =
        history_in(directory().volume(),
                   HistoryScope::of_records(directory().store().root(), directory().backing_path(), {*id}));
    for (const auto& [key, removal] : last_removals(history))
      image = if_deleted(caller, directory(), history, removal).value_or(HistoryEntry()).before;
  }
  if (!image) return std::nullopt;
  return file_entry(name,
                    std::make_shared<Content>(stat_of_image(caller, *image, image->mtime), image->bytes));
}

std::unique_ptr<Handle> DeletedDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  std::vector<std::string> names;
  for (const RecordId& id : deleted_ids(caller, directory())) names.push_back(id.file_name());
  return listing_of(names, S_IFREG);
}

}  // namespace storhfs
