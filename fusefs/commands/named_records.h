#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fusefs/commands/services.h"

namespace storhfs {

/// Where a path of the mount leads now. TaskPath is for the history, which also knows what is gone.
struct NamedPlace {
  /// The last directory of the store, or of a snapshot, on the way.
  std::shared_ptr<DirectoryNode> directory;
  std::optional<View> view;
  /// The names below `directory` that do not exist.
  std::string missing;

  /// Throws if it leads to something that holds no records, such as a scratch file.
  static NamedPlace of(const Caller& caller, DirectoryNode& start, std::string_view path,
                       const std::string& given);
};

/// Some of one directory's records, and the view that has them.
struct RecordSet {
  View view;
  /// Sorted.
  std::vector<RecordId> ids;

  /// The directory, from the top of the mount.
  [[nodiscard]] std::string path() const;
};

/// All records under these paths, each once. Jobs that are done have no data, and count only where a
/// path names them. Throws ENOENT for a path that leads nowhere.
std::vector<RecordSet> named_records(const Caller& caller, const TaskServices& services,
                                     std::span<const Operand> operands);

}  // namespace storhfs
