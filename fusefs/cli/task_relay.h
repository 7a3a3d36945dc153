#pragma once

#include "fusefs/cli/arguments.h"
#include "fusefs/cli/report.h"
#include "fusefs/commands/requests.h"
#include "fusefs/commands/task.h"

namespace storhfs {

/// Hands over some of a task's input, or all. At the end it returns the reason why the input has ended early,
/// or an empty text. It throws EINTR if `user` gives up.
using InputSource =
    std::function<std::optional<std::string>(const Caller& user, FunctionRef<void(std::string_view)> send)>;
using AnswerTaker = FunctionRef<void(std::string_view answer, Printer&)>;

// Both hand on a task's answers, print its complaints, and return the exit status. See wire.h.
int relay_packed(const std::string& mount_point, std::string_view name, const RequestBase& base,
                 std::string_view request, AnswerTaker take, const InputSource& input);
/// Without a daemon, for a task that writes.
int run_packed(std::string_view name, TaskRun::Start start, AnswerTaker take, const InputSource& input);
/// For a task with one answer. Throws its complaint if it fails.
std::string ask_packed(const std::string& mount_point, std::string_view name, const RequestBase& base,
                       std::string_view request);

template <typename Request, typename Take>
int relay_task(const std::string& mount_point, const Request& request, const Take& take,
               const InputSource& input = {}) {
  const auto unpack = [&](std::string_view answer, Printer& printer) {
    take(unpacked<typename Request::Answer>(answer), printer);
  };
  return relay_packed(mount_point, Request::kName, request, packed(request), unpack, input);
}

template <typename Request, typename Take>
int run_task_here(TaskRun::Start start, const Take& take, const InputSource& input = {}) {
  const auto unpack = [&](std::string_view answer, Printer& printer) {
    take(unpacked<typename Request::Answer>(answer), printer);
  };
  return run_packed(Request::kName, std::move(start), unpack, input);
}

template <typename Request>
typename Request::Answer ask_daemon(const std::string& mount_point, const Request& request) {
  return unpacked<typename Request::Answer>(
      ask_packed(mount_point, Request::kName, request, packed(request)));
}

/// Adds an operand for each PATH of a command, and returns the one mount that they are in.
std::string add_paths(RequestBase& request, std::span<const std::string> paths);

inline Effect writes_unless_dry_run(const Arguments& arguments) {
  return arguments.has("dry-run") ? Effect::kReads : Effect::kWrites;
}

}  // namespace storhfs
