#pragma once

#include "engine/backup/backup_tree.h"
#include "engine/backup/manifest.h"
#include "engine/collection/reports.h"

namespace storhfs {

/// What the manifest of the backup that `path` is in says of that directory, or of that file's. Empty if
/// there is none. Throws if it cannot be read.
std::optional<Manifest> find_manifest(Os& os, const std::string& path);

/// A line for each thing that the manifest has and the tree lacks.
std::vector<std::string> shortfalls(const Manifest& manifest, const BackupTree& tree);
/// The paths of the copies of jobs that are in an earlier state too.
std::vector<std::string> later_states_of_jobs(const BackupTree& tree);

struct CheckedCollection {
  std::string path;
  Engine engine = Engine::kDocuments;
  CheckReport report;
};
/// Reads every record, and checks it against its collection's unique indexes and schema. `manifest` may be
/// null.
std::vector<CheckedCollection> check_backup(const Caller& caller, const BackupTree& tree,
                                            const Manifest* manifest);

}  // namespace storhfs
