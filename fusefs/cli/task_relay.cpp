#include "fusefs/cli/task_relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <cstdio>
#include <filesystem>

#include "engine/collection/presentation.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "engine/util/unique_fd.h"
#include "fusefs/cli/caught_signals.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/cli/usage_error.h"
#include "fusefs/commands/task.h"
#include "fusefs/vfs/node.h"

namespace storhfs {
namespace {

UniqueFd open_tasks(const std::string& mount_point, TaskEffect effect) {
  const bool changes = effect != TaskEffect::kReads;
  const std::string path =
      fmt::format("{}/.storhfs/{}", mount_point, changes ? kChangingTasksName : kReadingTasksName);
  UniqueFd tasks(::open(path.c_str(), (changes ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (tasks) return tasks;
  if (errno == ENOENT)
    throw Error(ENOENT, "an earlier storhfs serves " + mount_point + "; unmount it and mount it again");
  if (errno == EROFS) throw Error(EROFS, mount_point + " is mounted read-only");
  throw Error::from_os(errno, "reach the daemon of", mount_point);
}

/// Empty if a signal has interrupted it.
std::string next_reply(const UniqueFd& tasks, const TaskRequest& request) {
  std::string message = request.bytes();
  message.resize(kExchangeSize);
  const int size = ::ioctl(tasks.get(), kExchangeIoctl, message.data());
  if (size < 0 && errno == EINTR) return {};
  if (size < 0 && (errno == ENOTCONN || errno == ECONNABORTED)) throw Error(ENOTCONN, "the mount has ended");
  if (size <= 0) throw Error::from_os(size < 0 ? errno : EIO, "hear from", "the daemon");
  message.resize(static_cast<std::size_t>(size));
  return message;
}

constexpr std::size_t kPiece = (kExchangeSize / 2) - 64;  // Escapes may double it.

void send_pieces(const UniqueFd& tasks, std::string_view name, std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    TaskRequest piece;
    piece.set(std::string(name), std::string(bytes.substr(at, kPiece)));
    // The daemon takes a piece without waiting, so no signal can interrupt that.
    const std::string reply = next_reply(tasks, piece);
    if (reply.size() != 1) throw Error(EIO, reply.empty() ? "interrupted" : reply.substr(1));
  }
}

/// Returns what is to be sent from then on: the request, or only its command if the rest has gone ahead.
TaskRequest send_ahead_if_long(const UniqueFd& tasks, TaskRequest request) {
  const std::string bytes = request.bytes();
  if (bytes.size() <= kPiece) return request;
  send_pieces(tasks, kPieceOfRequest, bytes);
  TaskRequest rest;
  rest.set("command", request.find("command").value_or(""));
  return rest;
}

/// Returns the errno, or 0.
int write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return 0;
  std::clearerr(stdout);  // The caller decides whether it counts.
  return errno;
}

Error output_error(int code) { return Error::from_os(code, "write to", "standard output"); }

using MessageTaker = FunctionRef<void(Channel, std::string_view)>;

/// Hands a task's output and complaints to `take`, and returns the exit status. `next` is empty if a signal
/// has interrupted it.
int follow_task(const TerminalUser& user, std::string_view command, FunctionRef<std::string()> next,
                MessageTaker take) {
  while (true) {
    const std::string reply = next();
    if (reply.empty()) continue;
    const std::string_view text = std::string_view(reply).substr(1);
    const auto channel = static_cast<Channel>(reply.front());
    if (channel == Channel::kExit) return parse_number<int>(text).value_or(kExitFailure);
    if (channel == Channel::kProgress) {
      const std::size_t gap = text.find(' ');
      user.progress(command, parse_count(text.substr(0, gap)).value_or(0),
                    parse_count(text.substr(gap + 1)).value_or(0));
      continue;
    }
    if (!text.empty()) user.clear_progress();
    take(channel, text);
  }
}

int converse(const UniqueFd& tasks, TaskRequest whole, TaskEffect effect, MessageTaker take) {
  TaskRequest request = send_ahead_if_long(tasks, std::move(whole));
  std::optional<CaughtSignals> signals;
  if (effect == TaskEffect::kWrites) signals.emplace();
  const auto next = [&] {
    if (signals && signals->arrived() && !request.has("stop")) request.set("stop");
    return next_reply(tasks, request);
  };
  return follow_task(TerminalUser(TerminalUser::Signals::kEndAtOnce), request.find("command").value_or(""),
                     next, take);
}

int print_task(TaskEffect effect, FunctionRef<int(MessageTaker)> follow) {
  int output_failure = 0;
  const int status = follow([&](Channel channel, std::string_view text) {
    if (channel == Channel::kComplaint) complain(text);
    if (channel == Channel::kOutput && output_failure == 0) output_failure = write_output(text);
    if (output_failure != 0 && effect != TaskEffect::kWrites) throw output_error(output_failure);
  });
  if (output_failure != 0 && output_failure != EPIPE) throw output_error(output_failure);
  return status;
}

}  // namespace

TaskRequest request_for(std::string_view command, const Arguments& arguments,
                        std::initializer_list<const char*> flags) {
  TaskRequest request;
  request.set("command", std::string(command));
  for (const char* flag : flags) {
    for (std::string& value : arguments.values(flag)) request.set(flag, std::move(value));
  }
  return request;
}

int relay_task(const std::string& mount_point, TaskRequest request, TaskEffect effect,
               const Attachment& attachment) {
  const UniqueFd tasks = open_tasks(mount_point, effect);
  if (attachment) attachment([&](std::string_view bytes) { send_pieces(tasks, kPieceOfAttachment, bytes); });
  return print_task(effect,
                    [&](MessageTaker take) { return converse(tasks, std::move(request), effect, take); });
}

int run_task_here(std::string_view command, Task& task) {
  const TerminalUser user;
  TaskOutput output;
  const auto next = [&] {
    try {
      if (output.empty()) user.stop_if_interrupted();
      if (output.empty() && task.step(user, output) == Task::Progress::kDone) output.end();
    } catch (const Error& error) {
      if (error.code() != EINTR) throw;
      task.stop(output);
      output.end();
    }
    return output.take(kExchangeSize);
  };
  return print_task(TaskEffect::kWrites,
                    [&](MessageTaker take) { return follow_task(user, command, next, take); });
}

TaskRequest ask_daemon(const std::string& mount_point, TaskRequest request, TaskEffect effect) {
  std::string answer;
  std::string complaint;
  const int status = converse(open_tasks(mount_point, effect), std::move(request), effect,
                              [&](Channel channel, std::string_view text) {
                                if (channel == Channel::kOutput) answer += text;
                                if (channel == Channel::kComplaint) complaint = text;
                              });
  if (status != 0) throw Error(EIO, complaint);
  return TaskRequest::parse(answer);
}

std::string add_paths(TaskRequest& request, std::span<const std::string> paths) {
  std::string mount_point;
  // A shell's glob gives many names in one directory, which is found once.
  std::pair<std::string, PathInMount> last_directory;
  for (const std::string& given : paths) {
    if (given.empty()) throw UsageError("a PATH is empty");
    const bool is_record = id_in_any_presentation(base_name(given)) && !std::filesystem::is_symlink(given);
    const std::string directory = is_record ? std::filesystem::absolute(given).parent_path().string() : given;
    if (last_directory.first != directory) last_directory = {directory, require_path_in_mount(directory)};
    const PathInMount& found = last_directory.second;
    if (!mount_point.empty() && found.mount_point != mount_point)
      throw UsageError(
          fmt::format("{} is in another mount than {}; give paths of one mount", given, paths.front()));
    mount_point = found.mount_point;
    request.set("given", given);
    request.set("path", is_record ? join_path(found.inside, base_name(given)) : found.inside);
  }
  return mount_point;
}

}  // namespace storhfs
