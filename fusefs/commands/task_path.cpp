#include "fusefs/commands/task_path.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/durable/state_directory.h"
#include "engine/history/version_names.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/named_records.h"
#include "fusefs/past/deleted_directory.h"

namespace storhfs {
namespace {

using PathNames = std::span<const std::string_view>;

std::optional<RecordId> record_named_in(PathNames names) {
  if (names.size() > 1 && names.front() == kVersionsName)
    return names[1].ends_with(RecordId::kSuffix) ? RecordId::from_file_name(names[1])
                                                 : RecordId::parse(names[1]);
  return id_in_any_presentation(names.back());
}

}  // namespace

TaskPath TaskPath::resolve(const Caller& caller, const TaskServices& services, const Operand& operand) {
  TaskPath path{.given = operand.given, .exists = operand.exists};
  const std::vector<std::string_view> all = split(operand.path, '/');
  if (std::ranges::any_of(all,
                          [](std::string_view name) { return name.empty() || name == "." || name == ".."; }))
    throw Error(EINVAL, path.given + " is no plain path");

  PathNames rest = all;
  std::shared_ptr<DirectoryNode> directory = services.top;
  for (; !rest.empty() && directory->place_of(rest.front()).kind == Place::Kind::kSubdirectory;
       rest = rest.subspan(1))
    directory = directory->subdirectory(rest.front());
  path.directory = directory->watched().path();
  require_access(caller, directory->store().root(), directory->backing_path(), X_OK);
  if (rest.empty()) return path;

  if (rest.front() == ".snapshots" || rest.front() == StateDirectory::kName)
    throw Error(EINVAL, path.given + " has no history; name a path outside " + std::string(rest.front()));
  const Place::Kind kind = directory->place_of(rest.front()).kind;
  if (kind == Place::Kind::kScratch) {
    if (path.exists) throw Error(EINVAL, path.given + " is a scratch file, which has no history");
    // It may have been a directory of the store.
    for (; !rest.empty() && !RecordId::from_file_name(rest.front()); rest = rest.subspan(1))
      path.directory = join_path(path.directory, rest.front());
    if (rest.empty()) return path;
  }
  if (const auto id = record_named_in(rest)) {
    path.ids = {*id};
  } else if (rest.size() == 1 && rest.front() == kDeletedName) {
    path.ids = deleted_ids(caller, *directory);
  } else if (rest.size() == 1 && rest.front() == kDescriptionName) {
    path.ids.emplace();
    path.is_description = true;
  } else if (rest.size() > 1 || rest.front() != kVersionsName) {
    path.view = NamedPlace::of(caller, *directory, fmt::format("{}", fmt::join(rest, "/")), path.given).view;
    if (!path.view) throw Error(ENOENT, path.given + " is no view; .storhfs/errors may say why");
    path.ids = path.view->select(caller)->ids;
  }
  return path;
}

HistoryScope TaskPath::scope(const Directory& root) const {
  if (is_description) return HistoryScope::of_description(directory);
  return ids ? HistoryScope::of_records(root, directory, *ids) : HistoryScope::of_directory(root, directory);
}

void TaskPath::require_known() const {
  if (!exists) throw Error(ENOENT, given + " does not exist, and has no history");
}

void flush_saves_in(const Caller& caller, const Volume& volume, const HistoryScope& scope) {
  for (const auto& saves : volume.writable().at_and_below(scope.top())) saves->flusher.flush_saves(caller);
}

}  // namespace storhfs
