#include "fusefs/cli/backup/snapshot_contents.h"

#include <algorithm>

#include "engine/durable/kept_rights.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/backup/rsync.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/control/snapshots_directory.h"

namespace storhfs {
namespace {

void name_each(const std::vector<std::string>& paths, std::string_view remark) {
  constexpr std::size_t kMostNamed = 100;
  for (const std::string& path : std::span(paths).first(std::min(paths.size(), kMostNamed)))
    complain(fmt::format("{} {}", path, remark));
  if (paths.size() > kMostNamed)
    complain(fmt::format("and so it is with {} more", paths.size() - kMostNamed));
}

}  // namespace

SnapshotContents SnapshotContents::take(const Caller& user, const std::string& mount_point,
                                        const BackupRequest& request) {
  BackupRequest::Answer answer = ask_daemon(mount_point, request, &user);
  SnapshotContents contents{join_path(mount_point, path_for_copying(request.snapshot)),
                            Manifest::parse(answer.manifest, "the daemon's answer"),
                            ownership_from(answer.manifest_rights),
                            std::move(answer.groups),
                            answer.has_backdated,
                            std::move(answer.changes)};
  for (const BackupRequest::Listed& sent : answer.directories) {
    Listed& listed = contents.directories[sent.path] = {sent.has_description, sent.is_state};
    listed.ids.reserve(sent.ids.size() / sizeof(RecordId));
    for (Unpacker ids(sent.ids); ids.left() > 0;) listed.ids.push_back(unpack_id(ids));
  }
  name_each(answer.unrelated, "belongs to no collection, and is not in the backup");
  name_each(contents.manifest.corrupt, "is corrupt in the store");
  for (const std::string& problem : answer.problems) complain(problem);
  return contents;
}

bool SnapshotContents::has(std::string_view inner) const {
  const auto parent = directories.find(parent_path(inner));
  if (parent == directories.end()) return false;
  if (const auto id = RecordId::from_file_name(base_name(inner)))
    return std::ranges::binary_search(parent->second.ids, *id);
  return base_name(inner) == kDescriptionName ? parent->second.has_description : directories.contains(inner);
}

bool SnapshotContents::is_state(std::string_view directory) const {
  const auto found = directories.find(directory);
  return found != directories.end() && found->second.is_state;
}

bool SnapshotContents::has_records() const {
  return std::ranges::any_of(manifest.directories,
                             [](const auto& directory) { return directory.second.records > 0; });
}

std::vector<std::string> SnapshotContents::directory_paths() const {
  std::vector<std::string> paths;
  paths.reserve(directories.size());
  for (const auto& [inner, listed] : directories) paths.push_back(inner);
  return paths;
}

void SnapshotContents::require_whole() const {
  if (!manifest.is_finished)
    throw ProgramFailed(kExitPartial, "the backup is incomplete, so nothing was deleted from it");
  if (!manifest.corrupt.empty())
    throw ProgramFailed(kExitPartial, fmt::format("the store has {}; storhfs verify says what is wrong",
                                                  counted(manifest.corrupt.size(), "corrupt record")));
}

}  // namespace storhfs
