#include "engine/format/symlinks.h"

#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/record_id.h"
#include "engine/format/usage.h"
#include "engine/os/mounts.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

#include <algorithm>
#include <filesystem>

namespace storhfs {
namespace {

bool is_within(const std::string& path, const std::string& directory) {
  return (path + '/').starts_with(directory + '/');
}

/// Whether the name is that of a ledger's file or directory, where it stands.
bool is_part_of_ledger(const Directory& root, const std::string& path) {
  const std::string_view name = base_name(path);
  const std::string_view parent = parent_path(path);
  if (name == layout::kManifest) return root.stat_of(join_path(parent, layout::kSegments)).has_value();
  if (name == layout::kSegments) return root.stat_of(join_path(parent, layout::kManifest)).has_value();
  return name == layout::kQueueLog ||
         (name.ends_with(layout::kSegmentSuffix) && base_name(parent) == layout::kSegments);
}

bool has_record_files(const Directory& directory, const std::string& path) {
  return directory.has_entry(path, [](std::string_view name, EntryType /*type*/) {
    return RecordId::from_file_name(name).has_value();
  });
}

bool has_collection_with_records(const Directory& directory, const std::string& path) {
  return std::ranges::any_of(Occupants::of(directory, path).engines,
                             [&](Engine engine) { return has_records(directory, {engine, path}); });
}

}  // namespace

bool leads_to_records(const Directory& root, const std::string& path, bool is_scanned) {
  namespace files = std::filesystem;
  std::error_code unreachable;
  const files::path top = files::read_symlink(root.proc_path(), unreachable);
  const files::path link = top / path;

  // A daemon that entered its own mount could wait for itself.
  const std::set<std::string> mounts = storhfs_mount_points();
  const auto is_in_a_mount = [&](const std::string& place) {
    return std::ranges::any_of(mounts, [&](const std::string& mount) { return is_within(place, mount); });
  };
  if (is_in_a_mount((link.parent_path() / files::read_symlink(link, unreachable)).lexically_normal()))
    return false;
  const files::path target = files::canonical(link, unreachable);
  if (unreachable) return false;

  if (is_part_of_ledger(root, path) || (is_scanned && RecordId::from_file_name(base_name(path)))) return true;
  if (!files::is_directory(target, unreachable)) return false;
  const Directory directory = Directory::open_root(root.os(), target);
  const bool holds_documents = is_scanned || base_name(path) == layout::kData;
  // A second name for a directory of the store hides nothing.
  if (!holds_documents && is_within(target, top)) return false;
  return any_directory_near(
      directory, "",
      [&](const std::string& inner) {
        return (holds_documents && has_record_files(directory, inner)) ||
               has_collection_with_records(directory, inner);
      },
      [&](const std::string& inner) { return !is_in_a_mount(target / inner) && target / inner != top; });
}

}  // namespace storhfs
