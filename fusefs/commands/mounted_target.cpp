#include "fusefs/commands/mounted_target.h"

namespace storhfs {

DirectorySaves& MountedTarget::directory(const std::string& path) {
  std::shared_ptr<DirectorySaves>& saves = in_use_[path];
  if (!saves) saves = saves_.of(path);
  return *saves;
}

void MountedTarget::settle(const Caller& caller, const std::string& path) {
  for (const auto& saves : saves_.at_and_below(path)) saves->flusher.flush_all(caller);
}

void MountedTarget::flush_saves(const Caller& caller, const std::string& collection) {
  // Not those below it, which have locks of their own.
  for (const auto& saves : saves_.at_and_below(collection)) {
    const auto site = saves->writer.last_site();
    if (site && site->collection == collection) saves->flusher.flush_saves(caller);
  }
}

std::optional<ContentPtr> MountedTarget::pending(const std::string& path, const RecordId& id) {
  const auto change = directory(path).overlay.find(id);
  return change ? std::optional(change->content) : std::nullopt;
}

void MountedTarget::cancel_removal(const std::string& path, const RecordId& id) {
  if (directory(path).overlay.cancel_removal(id)) return;
  // The watcher was quicker, and has taken the write for someone else's.
  store_.watcher().catch_up();
  directory(path).removals.withdraw_report(id);
}

void MountedTarget::announce(const std::string& path, const std::vector<RecordId>& ids) {
  directory(path).overlay.announce(ids, Overlay::Listing::kAsTheStoreSays);
  ++saves_.authors().removals;
  store_.watcher().catch_up();  // A job that has come here has left another directory.
}

}  // namespace storhfs
