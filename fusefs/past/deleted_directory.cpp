#include "fusefs/past/deleted_directory.h"

#include <unordered_set>

#include "fusefs/past/visible_history.h"

namespace storhfs {
namespace {

/// Whether the mount shows the record, in any state.
bool is_shown(DirectoryNode& directory, const HistoryEntry& entry, const RecordId& id) {
  if (entry.engine != Engine::kQueue) return directory.names().exists(id);
  Saves& saves = directory.volume().writable();
  const auto image = saves.of(entry.collection).writer.current()->image(id);
  if (!image) return false;
  const auto pending = saves.of(Site{entry.engine, entry.collection, image->state}.path()).overlay.find(id);
  return !pending || !pending->is_removal();
}

/// Visits each record in the scope whose last change was its removal from `directory`.
void for_each_deleted(const Caller& caller, DirectoryNode& directory, HistoryScope scope,
                      FunctionRef<void(const RecordId&, const RecordImage&)> visit) {
  const auto site = directory.watched().site();
  if (!site) return;
  VisibleHistory history(directory.volume(), std::move(scope));
  HistoryCursor cursor(history.reader(), [&](const EntryHead& head, const std::string& collection) {
    return !is_mark(head.kind) && collection == site->collection &&
           history.scope().may_contain(head, collection) &&
           (head.kind == ChangeKind::kDelete || head.kind == ChangeKind::kMove);
  });
  std::unordered_set<std::uint64_t> seen;
  for (; const auto found = cursor.peek(); cursor.advance()) {
    caller.stop_if_interrupted();
    if (!seen.insert(found->head().record).second || found->head().kind != ChangeKind::kDelete) continue;
    const auto entry = history.load(caller, *found);
    if (entry && entry->id && entry->before && (site->state.empty() || entry->before->state == site->state) &&
        !is_shown(directory, *entry, *entry->id))
      visit(*entry->id, *entry->before);
  }
}

}  // namespace

std::vector<RecordId> deleted_ids(const Caller& caller, DirectoryNode& directory) {
  directory.collection_to_list(caller);
  std::vector<RecordId> ids;
  for_each_deleted(caller, directory,
                   HistoryScope::of_directory(directory.store().root(), directory.backing_path()),
                   [&](const RecordId& id, const RecordImage& /*image*/) { ids.push_back(id); });
  return ids;
}

std::optional<Entry> DeletedDirectory::lookup(const Caller& caller, std::string_view name) {
  const auto id = RecordId::from_file_name(name);
  if (!id) return std::nullopt;
  ContentPtr content;
  for_each_deleted(caller, directory(),
                   HistoryScope::of_records(directory().store().root(), directory().backing_path(), {*id}),
                   [&](const RecordId& /*same*/, const RecordImage& image) {
                     content =
                         std::make_shared<Content>(stat_of_image(caller, image, image.mtime), image.bytes);
                   });
  return content ? std::optional(file_entry(name, content)) : std::nullopt;
}

std::unique_ptr<Handle> DeletedDirectory::open_directory(const Caller& caller) {
  std::vector<std::string> names;
  for (const RecordId& id : deleted_ids(caller, directory())) names.push_back(id.file_name());
  return listing_of(names, S_IFREG);
}

}  // namespace storhfs
