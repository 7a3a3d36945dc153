#include "fusefs/cli/commands.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {

int run_schema(const Arguments& arguments) {
  TaskRequest request = request_for("schema", arguments, {"apply", "json"});
  const std::string mount_point = add_paths(request, arguments.operands());
  return relay_task(mount_point, std::move(request),
                    arguments.has("apply") ? TaskEffect::kChanges : TaskEffect::kReads);
}

}  // namespace storhfs
