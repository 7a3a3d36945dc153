#include "engine/backup/backup_tree.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "engine/backup/limits.h"
#include "engine/format/description.h"
#include "engine/format/layout.h"
#include "engine/history/version_names.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

std::filesystem::path real_path(const std::string& path) {
  std::error_code failure;
  std::filesystem::path real = std::filesystem::canonical(path, failure);
  if (failure) throw Error::from_os(failure.value(), "open", path);
  return real;
}

std::optional<RecordId> id_of_record_file(const std::filesystem::path& file) {
  if (const auto id = RecordId::from_file_name(file.filename().string())) return id;
  if (file.parent_path().parent_path().filename() != kVersionsName) return std::nullopt;
  return RecordId::parse(file.parent_path().stem().string());
}

bool is_file_of_a_store(std::string_view name, EntryType type) {
  return type == EntryType::kDirectory ? name == layout::kPrivate
                                       : name == layout::kQueueLog || name == layout::kManifest;
}

}  // namespace

BackupTree::BackupTree(const Caller& caller, Os& os, const std::string& path)
    : BackupTree(caller, os, real_path(path)) {}

BackupTree::BackupTree(const Caller& caller, Os& os, const std::filesystem::path& real)
    : record_file_(std::filesystem::is_directory(real) ? "" : real.filename()),
      top_(Directory::open_root(os, is_one_record() ? real.parent_path() : real)) {
  if (!is_one_record()) {
    list(caller, "");
  } else if (const auto id = id_of_record_file(real)) {
    directories_.emplace("", Listed{Ownership::of(top_), false, {*id}});
  } else {
    throw Error(EINVAL, real.string() + " is neither a directory nor a record, whose name is <id>.jsonc");
  }
}

void BackupTree::list(const Caller& caller, const std::string& path) {
  caller.stop_if_interrupted();
  std::vector<std::string> inner;
  try {
    Listed listed{Ownership::of(top_.open_directory(path))};
    top_.list(path, [&](std::string_view name, EntryType type) {
      const auto id = RecordId::from_file_name(name);
      if (is_file_of_a_store(name, type))
        throw Error(EINVAL, "this is a store, and no copy of a mount; mount it, and give the mount");
      if ((id || name == kDescriptionName) && type != EntryType::kRegular) {
        problems_.emplace_back(join_path(path, name), "it is no regular file");
      } else if (id) {
        listed.ids.push_back(*id);
      } else if (name == kDescriptionName) {
        listed.has_description = true;
      } else if (name == kManifestName) {
        if (!path.empty()) problems_.emplace_back(path, "it is a backup of its own; name it alone");
      } else {
        (type == EntryType::kDirectory ? inner : strays_).push_back(join_path(path, name));
      }
    });
    sort_unique(listed.ids);
    directories_.emplace(path, std::move(listed));
    for (const std::string& directory : inner) {
      if (!base_name(directory).starts_with('.') || stat(directory, std::nullopt)) {
        list(caller, directory);
      } else {
        strays_.push_back(directory);
      }
    }
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    problems_.emplace_back(path, error.what());
  }
}

std::size_t BackupTree::count_records() const {
  std::size_t records = 0;
  for (const auto& [path, listed] : directories_) records += listed.ids.size();
  return records;
}

bool BackupTree::has_record(std::string_view path) const {
  const auto directory = directories_.find(std::string(parent_path(path)));
  const auto id = RecordId::from_file_name(base_name(path));
  return id && directory != directories_.end() && std::ranges::binary_search(directory->second.ids, *id);
}

std::size_t BackupTree::leave_out(const std::vector<std::string>& paths) {
  if (paths.empty()) return 0;
  const std::size_t before = count_records();
  const std::set<std::string_view> named(paths.begin(), paths.end());
  const auto is_out = [&](std::string_view path) {
    while (!path.empty() && !named.contains(path)) path = parent_path(path);
    return !path.empty();
  };
  std::erase_if(directories_, [&](const auto& directory) { return is_out(directory.first); });
  std::erase_if(problems_, [&](const auto& problem) { return is_out(problem.first); });
  std::erase_if(strays_, is_out);
  for (auto& directory : directories_) {
    if (named.contains(join_path(directory.first, kDescriptionName)))
      directory.second.has_description = false;
    std::erase_if(directory.second.ids, [&](const RecordId& id) {
      return named.contains(join_path(directory.first, id.file_name()));
    });
  }
  return before - count_records();
}

void BackupTree::keep_only(const std::vector<RecordId>& ids) {
  std::erase_if(directories_, [](const auto& directory) { return !directory.first.empty(); });
  std::erase_if(problems_, [&](const auto& problem) {
    const auto id = RecordId::from_file_name(problem.first);
    return !problem.first.empty() && !(id && std::ranges::binary_search(ids, *id));
  });
  strays_.clear();
  for (auto& [path, listed] : directories_) {
    listed.has_description = false;
    std::erase_if(listed.ids, [&](const RecordId& id) { return !std::ranges::binary_search(ids, id); });
  }
}

std::string BackupTree::path_of(const std::string& directory, const std::optional<RecordId>& id) const {
  if (id && is_one_record()) return record_file_;
  return join_path(directory, file_name_of(id));
}

std::optional<FileStat> BackupTree::stat(const std::string& directory,
                                         const std::optional<RecordId>& id) const {
  return top_.stat_of_checked_path(path_of(directory, id));
}

std::optional<RecordImage> BackupTree::read(const std::string& directory,
                                            const std::optional<RecordId>& id) const {
  const auto file = top_.find_file(path_of(directory, id));
  if (!file) return std::nullopt;
  const FileStat stat = file->stat();
  if (stat.size > backup_limits::kLargestCopy)
    throw Error(EFBIG, "it has more than 1 GiB, which no record may have");
  RecordImage image{.bytes = file->read_start(stat.size), .owner = Ownership::of(stat), .mtime = stat.mtime};
  image.owner.acl = file->acl();
  return image;
}

}  // namespace storhfs
