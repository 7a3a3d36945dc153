#include "engine/snapshot/predecessor.h"

#include "engine/format/stored_records.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {

void Predecessor::hand_over(const std::string& path, const Directory& to) const {
  const std::string parent(parent_path(path));
  const std::string name(base_name(path));
  unless_it_fails_with({ENOENT, EACCES, EPERM}, [&] {
    if (const auto from = root_.find_directory(parent)) from->rename(name, to.open_directory(parent), name);
  });
}

void Predecessor::note(const std::string& collection, const std::vector<std::string>& names) {
  const Lock lock(mutex_);
  for (const std::string& name : names) {
    if (const auto id = RecordId::from_file_name(name); id && changes_) (*changes_)[collection].insert(*id);
  }
}

void Predecessor::lose_track() {
  const Lock lock(mutex_);
  changes_.reset();
}

std::optional<std::set<RecordId>> Predecessor::changes_in(const std::string& collection) {
  std::vector<std::string> left_behind = stored_record_paths(root_, DocumentPaths(collection));
  for (std::string& path : left_behind) path = std::string(base_name(path));
  note(collection, left_behind);
  const Lock lock(mutex_);
  return changes_ ? std::optional((*changes_)[collection]) : std::nullopt;
}

}  // namespace storhfs
