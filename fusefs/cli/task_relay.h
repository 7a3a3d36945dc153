#pragma once

#include "engine/util/unique_fd.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/cli/report.h"
#include "fusefs/commands/requests.h"
#include "fusefs/commands/task.h"

namespace storhfs {

/// Hands over some of a task's input, or all. At the end it returns the reason why the input has ended early,
/// or an empty text. It throws EINTR if `user` gives up.
using InputSource =
    std::function<std::optional<std::string>(const Caller& user, FunctionRef<void(std::string_view)> send)>;
using AnswerTaker = std::function<void(std::string_view answer, Printer&)>;
using ComplaintTaker = std::function<void(std::string_view)>;

/// For a `take` that wants the request's own type of answer.
template <typename Request, typename Take>
AnswerTaker unpacking(const Take& take) {
  return [take](std::string_view answer, Printer& printer) {
    take(unpacked<typename Request::Answer>(answer), printer);
  };
}

// Both hand on a task's answers and complaints, and return the exit status. See wire.h.
// `watching` is for a command that catches the stop signals itself.
int converse(const std::string& mount_point, std::string_view name, const RequestBase& base,
             std::string_view request, const AnswerTaker& take, const InputSource& input,
             const ComplaintTaker& on_complaint, const Caller* watching = nullptr);
/// Without a daemon, for a task that writes.
int run_task_here(std::string_view name, TaskRun::Start start, const AnswerTaker& take,
                  const InputSource& input);

template <typename Request, typename Take>
int relay_task(const std::string& mount_point, const Request& request, const Take& take,
               const InputSource& input = {}, const ComplaintTaker& on_complaint = complain,
               const Caller* watching = nullptr) {
  return converse(mount_point, Request::kName, request, packed(request), unpacking<Request>(take), input,
                  on_complaint, watching);
}

/// For a task with one answer. Throws its complaint if it fails.
template <typename Request>
typename Request::Answer ask_daemon(const std::string& mount_point, const Request& request,
                                    const Caller* watching = nullptr) {
  std::string answer;
  std::string complaint;
  if (converse(
          mount_point, Request::kName, request, packed(request),
          [&](std::string_view bytes, Printer&) { answer = bytes; }, {},
          [&](std::string_view text) { complaint = text; }, watching) != 0)
    throw Error(EIO, complaint);
  if (watching != nullptr) watching->stop_if_interrupted();
  return unpacked<typename Request::Answer>(answer);
}

std::pair<UniqueFd, std::string> begin_lasting_task(const std::string& mount_point, std::string_view name,
                                                    const RequestBase& base, std::string_view request);
/// The same for a task that then lasts for as long as the descriptor is open.
template <typename Request>
std::pair<UniqueFd, typename Request::Answer> hold_task(const std::string& mount_point,
                                                        const Request& request) {
  auto [task, answer] = begin_lasting_task(mount_point, Request::kName, request, packed(request));
  return {std::move(task), unpacked<typename Request::Answer>(answer)};
}

/// Adds an operand for each PATH of a command, and returns the one mount that they are in.
std::string add_paths(RequestBase& request, std::span<const std::string> paths);

inline Effect writes_unless_dry_run(const Arguments& arguments) {
  return arguments.has("dry-run") ? Effect::kReads : Effect::kWrites;
}

}  // namespace storhfs
