#include "engine/durable/storh_leftovers.h"

#include <charconv>
#include <csignal>
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

bool is_abandoned(const Directory& root, const std::string& path) {
  const auto parts = split(base_name(path).substr(1), '.');
  pid_t writer = 0;
  if (parts.size() == 4 && std::from_chars(parts[0].begin(), parts[0].end(), writer).ptr == parts[0].end())
    return writer <= 0 || (::kill(writer, 0) != 0 && errno == ESRCH);
  const auto stat = root.stat_of(path);
  return stat && root.os().wall_time() - stat->mtime >= std::chrono::seconds(60);
}

}  // namespace

std::uint64_t sweep_storhs_leftovers(const Directory& root, const std::string& path, Depth depth) {
  std::vector<std::string> leftovers;
  std::uint64_t swept = 0;
  root.list(path, [&](std::string_view name, EntryType type) {
    if (type == EntryType::kDirectory && depth == Depth::kAll)
      swept += sweep_storhs_leftovers(root, join_path(path, name), depth);
    if (type == EntryType::kRegular && name.starts_with('.') && name.ends_with(".tmp") &&
        is_abandoned(root, join_path(path, name)))
      leftovers.emplace_back(name);
  });
  for (const std::string& name : leftovers) root.open_directory(path).remove_file(name);
  return swept + leftovers.size();
}

}  // namespace storhfs
