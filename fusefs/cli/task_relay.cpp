#include "fusefs/cli/task_relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <cstdio>

#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

UniqueFd open_tasks(const std::string& mount_point, bool changes) {
  const std::string path =
      fmt::format("{}/.storhfs/{}", mount_point, changes ? kChangingTasksName : kReadingTasksName);
  UniqueFd tasks(::open(path.c_str(), (changes ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (tasks) return tasks;
  if (errno == ENOENT)
    throw Error(ENOENT, "an earlier storhfs serves " + mount_point + "; unmount it and mount it again");
  if (errno == EROFS) throw Error(EROFS, mount_point + " is mounted read-only");
  throw Error::from_os(errno, "reach the daemon of", mount_point);
}

int relay(const UniqueFd& tasks, std::string_view command, std::string message) {
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  if (message.size() > kExchangeSize) throw Error(ENAMETOOLONG, "the path is too long");
  message.resize(kExchangeSize);
  while (true) {
    const int size = ::ioctl(tasks.get(), kExchangeIoctl, message.data());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0 && (errno == ENOTCONN || errno == ECONNABORTED))
      throw Error(ENOTCONN, "the mount has ended");
    if (size <= 0) throw Error::from_os(size < 0 ? errno : EIO, "hear from", "the daemon");
    const std::string_view text = std::string_view(message).substr(1, static_cast<std::size_t>(size) - 1);
    const auto channel = static_cast<Channel>(message.front());
    if (channel == Channel::kExit) return parse_number<int>(text).value_or(kExitFailure);
    if (channel == Channel::kProgress) {
      const std::size_t gap = text.find(' ');
      user.progress(command, parse_count(text.substr(0, gap)).value_or(0),
                    parse_count(text.substr(gap + 1)).value_or(0));
      continue;
    }
    if (!text.empty()) user.clear_progress();
    if (channel == Channel::kComplaint) {
      complain(text);
    } else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
      throw Error::from_os(errno, "write to", "standard output");
    }
  }
}

}  // namespace storhfs
