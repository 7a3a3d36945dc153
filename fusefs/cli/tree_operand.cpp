#include "fusefs/cli/tree_operand.h"

#include <filesystem>

#include "engine/format/description.h"
#include "engine/history/version_names.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {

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
    if (const auto id = RecordId::from_file_name(name)) {
      operand.ids = {*id};
    } else {
      path = join_path(path, name);
    }
  }
  TaskRequest request;
  request.set("command", "locate");
  request.set("given", given);
  request.set("path", path);
  const TaskRequest place = ask_daemon(found->mount_point, std::move(request), TaskEffect::kReads);
  operand.directory = place.find("directory").value_or("");
  operand.is_in_snapshot = place.has("snapshot");
  if (!operand.ids) operand.ids = place.ids();
  return operand;
}

std::string TreeOperand::part_for(const TreeOperand& other) const {
  namespace fs = std::filesystem;
  std::error_code missing;
  const fs::path top(given);
  if (other.directory.empty() || !fs::is_directory(top / other.directory, missing)) return given;
  // A copy that is named like the part, or is a collection itself, is that part already.
  const bool is_whole = mount_point.empty()
                            ? !fs::exists(top / kDescriptionName, missing) &&
                                  fs::canonical(top, missing).filename() != base_name(other.directory)
                            : directory.empty() && !ids;
  return is_whole ? (top / other.directory).string() : given;
}

}  // namespace storhfs
