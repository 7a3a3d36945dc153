#include "fusefs/cli/backup/destination_contents.h"

#include <algorithm>

#include "engine/util/path.h"

namespace storhfs {

DestinationContents DestinationContents::of(BackupDestination& destination,
                                            const SnapshotContents& snapshot) {
  DestinationContents found;
  destination.list([&](const std::string& path, bool is_directory) {
    const std::string_view directory = parent_path(path);
    const bool is_record = !is_directory && RecordId::from_file_name(base_name(path));
    if (base_name(path) == kManifestName) found.manifests.push_back(path);
    found.has_records = found.has_records || is_record;
    found.has_lasting_records = found.has_lasting_records || (is_record && !snapshot.is_state(directory));
    if (!snapshot.has(path)) {
      if (path != kManifestName && snapshot.directories.contains(directory)) found.extras.push_back(path);
      return;
    }
    if (is_directory) found.shared.try_emplace(path);
    if (!is_record) return;
    ++found.shared[std::string(directory)];
    if (std::ranges::binary_search(snapshot.manifest.corrupt, path)) found.outdated.push_back(path);
  });
  std::ranges::sort(found.outdated);
  return found;
}

}  // namespace storhfs
