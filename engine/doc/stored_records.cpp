#include "engine/doc/stored_records.h"

#include <algorithm>

namespace storhfs {
namespace {

void collect_record_paths(const Directory& root, const std::string& directory,
                          std::vector<std::string>& found) {
  std::vector<std::string> below;
  root.list(directory, [&](std::string_view name, EntryType type) {
    if (type == EntryType::kDirectory) {
      below.push_back(join_path(directory, name));
    } else if (name.ends_with(RecordId::kSuffix)) {
      found.push_back(join_path(directory, name));
    }
  });
  for (const std::string& inner : below) collect_record_paths(root, inner, found);
}

}  // namespace

std::vector<std::string> stored_record_paths(const Directory& root, const DocumentPaths& paths) {
  std::vector<std::string> found;
  collect_record_paths(root, paths.data(), found);
  const auto name_of = [](const std::string& path) { return base_name(path); };
  std::ranges::sort(found, {}, name_of);
  found.erase(std::ranges::unique(found, {}, name_of).begin(), found.end());
  return found;
}

std::optional<StoredRecord> read_stored_record(const Directory& root, const std::string& path,
                                               const IndexDefinitions& wanted) {
  const auto file = root.find_file(path);
  if (!file && !root.stat_of(path)) return std::nullopt;
  const FileStat stat = file ? file->stat() : FileStat();
  if (!file || !stat.is_regular()) throw ContentError({}, "not a regular file");
  const auto id = RecordId::from_file_name(base_name(path));
  if (!id)
    throw ContentError({}, "storh takes every .jsonc file under data/ for a record, and this name is no id");
  return StoredRecord{*id, parse_record(file->read_start(stat.size), *id, Dialect::kStored, wanted)};
}

}  // namespace storhfs
