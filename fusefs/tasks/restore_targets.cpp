#include "fusefs/tasks/restore_targets.h"

#include "engine/durable/journal.h"

namespace storhfs {

void MountedTarget::settle(const Caller& caller, const std::string& path) {
  for (DirectorySaves* directory : saves().at_and_below(path)) directory->flusher.flush_all(caller);
}

void MountedTarget::make_way(const Caller& holder, const std::string& path,
                             const std::vector<RecordId>& ids) {
  DirectorySaves& directory = saves().of(path);
  directory.flusher.flush_saves(holder);
  for (const RecordId& id : ids) directory.overlay.cancel_removal(id);
}

void MountedTarget::announce(const std::string& path, const std::vector<RecordId>& ids) {
  saves().of(path).overlay.announce(ids, Overlay::Listing::kAsTheStoreSays);
  ++saves().authors().removals;
  store().watcher().catch_up();  // A job that has come here has left another directory.
}

DirectoryWriter& UnmountedTarget::writer(const std::string& path) {
  return writers_.try_emplace(path, store_.workspace(), path, WriterOptions()).first->second;
}

void UnmountedTarget::settle(const Caller& caller, const std::string& /*path*/) {
  for (const std::string& path :
       Journal::collections(store_.root(), [](const Error& damage) { throw damage; })) {
    if (const auto engine = writer(path).find_current()) engine->recover(caller);
  }
}

}  // namespace storhfs
