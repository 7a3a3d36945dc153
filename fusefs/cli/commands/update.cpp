#include "engine/bulk/update/field_changes.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {

int run_update(const Arguments& arguments) {
  TaskRequest request = request_for("update", arguments, {"set", "unset", "dry-run", "json"});
  try {
    std::ignore = FieldChanges::of(request.all("set"), request.all("unset"));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const std::string mount_point = add_paths(request, arguments.operands());
  return relay_task(mount_point, std::move(request),
                    arguments.has("dry-run") ? TaskEffect::kReads : TaskEffect::kWrites);
}

}  // namespace storhfs
