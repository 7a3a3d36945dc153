#pragma once

#include "engine/history/history_reader.h"
#include "engine/store/directory_writer.h"
#include "tests/support/files.h"

namespace storhfs::test {

/// A store as a command has it, with the history on.
struct RecordedStore {
  RecordedStore(Os& os, const fs::path& path) : root(Directory::open_root(os, path)) {}

  /// `directory` is as in the mount. Throws unless it succeeds.
  void commit(const std::string& directory, const Mutation& mutation);
  /// The changes that count, oldest first. It sets `problems`.
  std::vector<HistoryEntry> entries(const std::optional<RecordId>& only = std::nullopt);

  Directory root;
  Workspace workspace{root};
  std::set<std::string> problems;
};

/// The paths of all chapters, each collection's oldest first.
std::vector<fs::path> chapter_files(const fs::path& root);

}  // namespace storhfs::test
