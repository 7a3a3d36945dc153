#include "fusefs/past/snapshot_records.h"

#include "engine/format/detection.h"
#include "engine/os/access.h"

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

}  // namespace storhfs
