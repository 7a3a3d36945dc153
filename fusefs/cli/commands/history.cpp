// The commands of the history, which the daemon carries out. See task_wire.h.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/usage_error.h"
#include "fusefs/commands/selectors.h"

namespace storhfs {
namespace {

TaskRequest task_request(std::string_view command, const Arguments& arguments) {
  TaskRequest request =
      request_for(command, arguments, {"since", "user", "op", "diff", "json", "dry-run", "force"});
  if (request.has("op") && request.has("since")) throw UsageError("give --op or --since, not both");
  try {
    std::ignore = selectors_of(request, {});
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  if (::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr) request.set("colour");
  return request;
}

int run_task(std::string_view command, const Arguments& arguments, TaskEffect effect) {
  TaskRequest request = task_request(command, arguments);
  const std::string& given = arguments.operands()[0];
  const PathInMount path = require_path_in_mount(given);
  request.set("given", given);
  request.set("path", path.inside);
  if (std::error_code missing; std::filesystem::exists(given, missing)) request.set("exists");
  return relay_task(path.mount_point, std::move(request), effect);
}

}  // namespace

int run_history(const Arguments& arguments) { return run_task("history", arguments, TaskEffect::kReads); }
int run_undo(const Arguments& arguments) {
  return run_task("undo", arguments, arguments.has("dry-run") ? TaskEffect::kReads : TaskEffect::kWrites);
}
int run_forget(const Arguments& arguments) { return run_task("forget", arguments, TaskEffect::kChanges); }
int run_watch(const Arguments& arguments) { return run_task("watch", arguments, TaskEffect::kReads); }

}  // namespace storhfs
