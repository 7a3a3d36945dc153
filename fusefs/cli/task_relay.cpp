#include "fusefs/cli/task_relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <cstdio>

#include "engine/util/text.h"
#include "engine/util/unique_fd.h"
#include "fusefs/cli/caught_signals.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/cli/usage_error.h"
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
  if (message.size() > kExchangeSize) throw Error(ENAMETOOLONG, "the path is too long");
  message.resize(kExchangeSize);
  const int size = ::ioctl(tasks.get(), kExchangeIoctl, message.data());
  if (size < 0 && errno == EINTR) return {};
  if (size < 0 && (errno == ENOTCONN || errno == ECONNABORTED)) throw Error(ENOTCONN, "the mount has ended");
  if (size <= 0) throw Error::from_os(size < 0 ? errno : EIO, "hear from", "the daemon");
  message.resize(static_cast<std::size_t>(size));
  return message;
}

/// Returns the errno, or 0.
int write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return 0;
  std::clearerr(stdout);  // The caller decides whether it counts.
  return errno;
}

Error output_error(int code) { return Error::from_os(code, "write to", "standard output"); }

}  // namespace

int relay_task(const std::string& mount_point, TaskRequest request, TaskEffect effect) {
  const UniqueFd tasks = open_tasks(mount_point, effect);
  const std::string command = request.find("command").value_or("");
  std::optional<CaughtSignals> signals;
  if (effect == TaskEffect::kWrites) signals.emplace();
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  for (int output_failure = 0;;) {
    if (signals && signals->arrived()) request.set("stop");
    const std::string reply = next_reply(tasks, request);
    if (reply.empty()) continue;
    const std::string_view text = std::string_view(reply).substr(1);
    const auto channel = static_cast<Channel>(reply.front());
    if (channel == Channel::kExit) {
      if (output_failure != 0 && output_failure != EPIPE) throw output_error(output_failure);
      return parse_number<int>(text).value_or(kExitFailure);
    }
    if (channel == Channel::kProgress) {
      const std::size_t gap = text.find(' ');
      user.progress(command, parse_count(text.substr(0, gap)).value_or(0),
                    parse_count(text.substr(gap + 1)).value_or(0));
      continue;
    }
    if (!text.empty()) user.clear_progress();
    if (channel == Channel::kComplaint) complain(text);
    if (channel == Channel::kOutput && output_failure == 0) output_failure = write_output(text);
    if (output_failure != 0 && effect != TaskEffect::kWrites) throw output_error(output_failure);
  }
}

}  // namespace storhfs
