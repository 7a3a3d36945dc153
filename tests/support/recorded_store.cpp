#include "tests/support/recorded_store.h"

#include "engine/history/history_paths.h"

namespace storhfs::test {

void RecordedStore::commit(const std::string& directory, const Mutation& mutation) {
  require_success(DirectoryWriter(workspace, directory, {}).commit(Caller(), mutation));
}

std::vector<HistoryEntry> RecordedStore::entries(const std::optional<RecordId>& only) {
  HistoryReader reader(workspace.history());
  reader.include_at_and_below("");
  const auto all = reader.newest([&](const EntryHead& head, const std::string&) {
    return !is_undo_marker(head.kind) && (!only || head.record == record_key(only));
  });
  std::vector<HistoryEntry> loaded;
  for (std::size_t left = all.size(); left > 0; --left) {
    if (auto entry = reader.load(all[left - 1])) loaded.push_back(std::move(*entry));
  }
  problems = reader.problems();
  return loaded;
}

std::vector<fs::path> chapter_files(const fs::path& root) {
  Os os;
  const Directory opened = Directory::open_root(os, root);
  std::vector<fs::path> paths;
  for (const std::string& directory : history_directories(opened)) {
    for (const std::string& path : chapters_in(opened, directory)) paths.push_back(root / path);
  }
  return paths;
}

}  // namespace storhfs::test
