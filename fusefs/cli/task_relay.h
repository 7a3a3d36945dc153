#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>

#include "engine/util/function_ref.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/commands/task_wire.h"

namespace storhfs {

enum class TaskEffect : std::uint8_t {
  kReads,
  /// It may end anywhere, since running it again does no harm.
  kChanges,
  /// Its user must learn how far it got. So it outlasts a failure of its output, and after Ctrl-C it still
  /// reports.
  kWrites,
};

/// With the values of these flags.
TaskRequest request_for(std::string_view command, const Arguments& arguments,
                        std::initializer_list<const char*> flags = {});

class Task;

/// Hands bytes to its argument, piece by piece.
using Attachment = std::function<void(FunctionRef<void(std::string_view)>)>;

/// Has the mount's daemon carry out the request, prints what the daemon says, and returns the exit status.
/// See task_wire.h.
int relay_task(const std::string& mount_point, TaskRequest request, TaskEffect effect,
               const Attachment& attachment = {});
/// The same without a daemon, for a task that writes.
int run_task_here(std::string_view command, Task& task);

/// For a task of the daemon that answers with names and values. Throws its complaint if it fails.
TaskRequest ask_daemon(const std::string& mount_point, TaskRequest request, TaskEffect effect);

/// Adds a "given" and a "path" for each PATH of a command, and returns the one mount that they are in.
std::string add_paths(TaskRequest& request, std::span<const std::string> paths);

}  // namespace storhfs
