#include "fusefs/past/past_directory.h"

#include <algorithm>

#include "engine/durable/kept_rights.h"
#include "engine/util/path.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

VisibleHistory history_in(const Volume& volume, HistoryScope scope) {
  Workspace& workspace = volume.store.workspace();
  if (!workspace.history().settings().is_on()) return {workspace, std::move(scope)};
  std::vector<HistoryEntry> pending;
  std::map<std::string, std::vector<Ownership>, std::less<>> directories;
  for (const auto& saves : volume.writable().at_and_below(scope.top())) {
    const auto removals = saves->overlay.select([&](const PendingChange& change) {
      return change.is_removal() && scope.contains(saves->writer.path(), change.id);
    });
    const auto engine = removals.empty() ? nullptr : saves->writer.current();
    for (const PendingChange& removal : removals) {
      HistoryEntry entry{.kind = ChangeKind::kDelete,
                         .engine = engine->site().engine,
                         .collection = engine->site().collection,
                         .id = removal.id,
                         .before = engine->image(removal.id),
                         .provenance = removal.provenance,
                         .backing_path = engine->backing_path(removal.id),
                         .time = removal.provenance.acknowledged.value_or(WallTime())};
      auto [known, is_new] = directories.try_emplace(std::string(parent_path(entry.backing_path)));
      if (is_new) known->second = KeptRights::of(volume.store.root(), entry.backing_path).directories;
      entry.directories = known->second;
      if (entry.before) pending.push_back(std::move(entry));
    }
  }
  return {workspace, std::move(scope), std::move(pending)};
}

FileStat stat_of_image(const Caller& caller, const RecordImage& image, WallTime written) {
  // The kernel goes by the mode, and must let in a caller whom only an ACL does.
  const Ownership callers{caller.uid(), caller.gid(), S_IRUSR | S_IWUSR};
  const Ownership& owner = image.owner.acl.empty() ? image.owner : callers;
  FileStat stat{.atime = written,
                .mtime = written,
                .ctime = written,
                .uid = owner.uid,
                .gid = owner.gid,
                .mode = static_cast<std::uint16_t>(S_IFREG | (owner.mode & ACCESSPERMS))};
  stat.set_size(image.bytes.size());
  return stat;
}

void PastDirectory::flush_saves(const Caller& caller) const {
  try {
    for (const auto& saves : directory_->volume().writable().at_and_below(directory_->backing_path()))
      saves->flusher.flush_saves(caller);
  } catch (const LockBusy&) {
    return;  // They show once their batch is written.
  }
}

Entry PastDirectory::file_entry(std::string_view name, const ContentPtr& content) const {
  return directory_->volume().kernel.steady.entry_of(std::make_shared<GeneratedFile>(
      identity_.child(name), directory_->volume().presentation.content_of(content)));
}

std::unique_ptr<Handle> PastDirectory::listing_of(const std::vector<std::string>& names, mode_t type) const {
  std::vector<Listing::Name> listed;
  listed.reserve(names.size());
  for (const std::string& name : names) listed.push_back({name, type, identity_.child(name).inode()});
  std::ranges::sort(listed, {}, &Listing::Name::text);
  return std::make_unique<NameListing>(identity_, parent_, [listed = std::move(listed)] { return listed; });
}

}  // namespace storhfs
