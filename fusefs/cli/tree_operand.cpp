#include "fusefs/cli/tree_operand.h"

#include <algorithm>
#include <filesystem>

#include "engine/collection/presentation.h"
#include "engine/format/description.h"
#include "engine/history/version_names.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {
namespace {

/// The path of the whole records, for one of their fields.
std::string without_field_step(const PathInMount& path) {
  std::vector<std::string_view> names = split(path.inside, '/');
  const auto step = std::ranges::find(names.rbegin() + 1, names.rend(), ".field");
  if (step == names.rend()) throw Error(EINVAL, path.inside + " is no path of a field");
  names.erase(step.base() - 1, step.base() + 1);
  std::string whole = path.mount_point;
  for (const std::string_view name : names) {
    const auto id = id_in_any_presentation(name);
    whole = join_path(whole, id ? id->file_name() : std::string(name));
  }
  return whole;
}

}  // namespace

TreeOperand TreeOperand::of(const std::string& given) {
  if (given.empty()) throw UsageError("a path is empty");
  TreeOperand operand{given};
  const auto found = find_path_in_mount(given);
  if (!found) return operand;
  operand.mount_point = found->mount_point;
  std::string path;
  // The past of a collection has files like any other copy.
  for (const std::string_view name : split(found->inside, '/')) {
    if (name == kVersionsName || name == kDeletedName) return {given};
    if (const auto id = id_in_any_presentation(name)) {
      operand.ids = {*id};
    } else {
      path = join_path(path, name);
    }
  }
  LocateRequest::Answer place = ask_daemon(found->mount_point, LocateRequest{{{{given, path}}}});
  if (place.field) {
    operand = of(without_field_step(*found));
    operand.field = place.field;
    return operand;
  }
  operand.directory = place.directory;
  operand.is_in_snapshot = place.is_in_snapshot;
  if (!operand.ids) operand.ids = std::move(place.ids);
  return operand;
}

bool TreeOperand::is_whole_beside(const TreeOperand& part) const {
  namespace fs = std::filesystem;
  if (part.directory.empty()) return false;
  if (!mount_point.empty()) return directory.empty() && !ids;
  std::error_code missing;
  const fs::path top(given);
  // A copy that is named like the part, or is a collection itself, is that part already.
  if (!fs::is_directory(top, missing) || fs::exists(top / kDescriptionName) ||
      fs::canonical(top).filename() == base_name(part.directory))
    return false;
  const auto is_at_top_of_mount = [&](const fs::directory_entry& entry) {
    return entry.is_directory() && fs::is_directory(part.mount_point / entry.path().filename(), missing);
  };
  return fs::is_directory(top / part.directory, missing) ||
         std::any_of(fs::directory_iterator(top), {}, is_at_top_of_mount);
}

std::string TreeOperand::part_for(const TreeOperand& other) const {
  return is_whole_beside(other) ? join_path(given, other.directory) : given;
}

}  // namespace storhfs
