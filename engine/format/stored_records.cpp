#include "engine/format/stored_records.h"

#include <algorithm>

namespace storhfs {
namespace {

void collect_record_paths(const Directory& root, const std::string& directory,
                          std::vector<std::string>& found, OnUnlisted unlisted) {
  std::vector<std::string> below;
  try {
    root.list(directory, [&](std::string_view name, EntryType type) {
      if (type == EntryType::kDirectory) {
        below.push_back(join_path(directory, name));
      } else if (name.ends_with(RecordId::kSuffix)) {
        found.push_back(join_path(directory, name));
      }
    });
  } catch (const Error& error) {
    unlisted(directory, error);
  }
  for (const std::string& inner : below) collect_record_paths(root, inner, found, unlisted);
}

}  // namespace

std::vector<std::string> stored_record_paths(const Directory& root, const DocumentPaths& paths) {
  return stored_record_paths(
      root, paths, [](const std::string& /*directory*/, const Error& error) { throw Error(error); });
}

std::vector<std::string> stored_record_paths(const Directory& root, const DocumentPaths& paths,
                                             OnUnlisted unlisted) {
  std::vector<std::string> found;
  collect_record_paths(root, paths.data(), found, unlisted);
  // A record's name has a known length, which saves most of the time of sorting.
  const auto name_of = [](std::string_view path) {
    constexpr std::size_t kUsual = RecordId::kTextSize + RecordId::kSuffix.size();
    const std::size_t start = path.size() - kUsual;
    return path.size() > kUsual && path[start - 1] == '/' && path.find('/', start) == std::string_view::npos
               ? path.substr(start)
               : base_name(path);
  };
  std::ranges::sort(found, {}, name_of);
  found.erase(std::ranges::unique(found, {}, name_of).begin(), found.end());
  return found;
}

std::optional<StoredRecord> read_stored_record(const Directory& root, const std::string& path,
                                               const IndexDefinitions& wanted, std::uint64_t* bytes) {
  const auto file = root.find_file(path);
  if (!file && !root.stat_of(path)) return std::nullopt;
  const FileStat stat = file ? file->stat() : FileStat();
  if (!file || !stat.is_regular()) throw ContentError({}, "not a regular file");
  if (bytes != nullptr) *bytes += stat.size;
  const auto id = RecordId::from_file_name(base_name(path));
  if (!id)
    throw ContentError({}, "storh takes every .jsonc file under data/ for a record, and this name is no id");
  return StoredRecord{*id, parse_record(file->read_start(stat.size), *id, Dialect::kStored, wanted)};
}

}  // namespace storhfs
