#include "fusefs/past/record_versions.h"

#include "engine/format/detection.h"
#include "engine/history/version_names.h"
#include "engine/os/access.h"
#include "engine/util/hash.h"

namespace storhfs {

SnapshotRecords::SnapshotRecords(Store& live, const std::string& snapshot, const std::string& collection)
    : frozen_(live, Snapshots::path_of(snapshot)), path_(collection) {
  const auto engine = detect_engine(frozen_.root(), collection);
  if (!engine) return;
  const auto open = [&](std::string_view state) {
    states_.push_back(frozen_.open_unwatched({*engine, collection, std::string(state)}));
  };
  for (const std::string_view state : layout_of(*engine).states) open(state);
  if (states_.empty()) open("");
}

bool SnapshotRecords::has_directory(const Caller& caller) const {
  return frozen_.root().find_directory(path_) && may_access(caller, frozen_.root(), path_, F_OK);
}

ContentPtr SnapshotRecords::find(const Caller& caller, const RecordId& id) {
  try {
    for (const auto& state : states_) {
      const ContentPtr content = state->open(id);
      if (!content) continue;
      state->require_access(caller, id, R_OK);
      return content;
    }
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
  }
  return nullptr;
}

std::vector<std::string> snapshots_for(const Caller& caller, Store& live) {
  if (!may_access(caller, live.root(), "", R_OK | X_OK)) return {};
  return live.workspace().snapshots().names();
}

RecordVersions::RecordVersions(const Caller& caller, const Volume& volume, const std::string& collection,
                               const RecordId& id)
    : history_(history_in(volume, HistoryScope::of_records(volume.store.root(), collection, {id}))) {
  for (const VisibleHistory::Found& found : history_.changes()) {
    caller.stop_if_interrupted();
    const auto entry = history_.load(caller, found);
    if (entry && entry->before)
      versions_[version_name(moment_before(entry->time))] = {strong_hash(entry->before->bytes), found,
                                                             &HistoryEntry::before};
    if (entry && entry->after)
      versions_[version_name(entry->time)] = {strong_hash(entry->after->bytes), found, &HistoryEntry::after};
  }
  for (const std::string& name : snapshots_for(caller, volume.store)) {
    try {
      SnapshotRecords snapshot(volume.store, name, collection);
      if (const ContentPtr content = snapshot.find(caller, id))
        versions_.try_emplace(version_name(snapshot.time()),
                              Kept{.digest = strong_hash(content->read_all()), .in_snapshot = content});
    } catch (const Error& error) {
      volume.store.log().write(LogLevel::kDebug, error.what());  // It was dropped meanwhile, or is damaged.
    }
  }
}

std::vector<std::string> RecordVersions::names() const {
  std::vector<std::string> listed;
  std::optional<std::uint64_t> last;
  for (const auto& [name, version] : versions_) {
    if (std::exchange(last, version.digest) != version.digest) listed.push_back(name);
  }
  return listed;
}

ContentPtr RecordVersions::open(const Caller& caller, std::string_view name) {
  const auto found = versions_.find(name);
  if (found == versions_.end()) return nullptr;
  const Kept& version = found->second;
  if (!version.entry) return version.in_snapshot;
  const auto entry = history_.load(caller, *version.entry);
  if (!entry) return nullptr;
  const std::optional<RecordImage>& image = (*entry).*version.side;
  if (!image) return nullptr;
  const WallTime written = version.side == &HistoryEntry::after ? entry->time : image->mtime;
  return std::make_shared<Content>(stat_of_image(caller, *image, written), image->bytes);
}

}  // namespace storhfs
