#pragma once

#include "engine/backup/manifest.h"
#include "fusefs/commands/requests.h"

namespace storhfs {

/// A snapshot that the daemon has taken for a backup, and what it has found there.
struct SnapshotContents {
  struct Listed {
    bool has_description = false;
    bool is_state = false;
    /// Sorted.
    std::vector<RecordId> ids;
  };

  /// Where the mount shows it for copying.
  std::string path;
  Manifest manifest;
  Ownership manifest_rights;
  /// Those that rights depend on.
  std::vector<gid_t> groups;
  bool has_backdated = false;
  std::optional<BackupRequest::Changes> changes;
  std::map<std::string, Listed, std::less<>> directories;

  /// It tells the user of all that a copy will lack.
  static SnapshotContents take(const Caller& user, const std::string& mount_point,
                               const BackupRequest& request);

  /// A directory, a record or a description.
  [[nodiscard]] bool has(std::string_view inner) const;
  [[nodiscard]] bool is_state(std::string_view directory) const;
  [[nodiscard]] bool has_records() const;
  [[nodiscard]] std::vector<std::string> directory_paths() const;
  /// Throws ProgramFailed if a copy lacks something.
  void require_whole() const;
};

}  // namespace storhfs
