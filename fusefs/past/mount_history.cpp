#include "fusefs/past/mount_history.h"

#include "engine/os/kept_rights.h"
#include "engine/util/path.h"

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

}  // namespace storhfs
