#include "fusefs/kernel/guard.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

#include "engine/util/error.h"
#include "fusefs/kernel/descriptors.h"
#include "fusefs/kernel/limits.h"
#include "fusefs/kernel/raw_reply.h"

namespace storhfs {
namespace {

constexpr int kGuardedDevice = 0;
constexpr int kDaemonToken = 1;
constexpr int kNotifierToken = 2;

void fail_one_request(std::vector<char>& buffer) {
  fuse_in_header request{};
  if (::read(kGuardedDevice, buffer.data(), buffer.size()) < static_cast<ssize_t>(sizeof request)) return;
  std::memcpy(&request, buffer.data(), sizeof request);
  fail_request(kGuardedDevice, request.unique, ENOTCONN);
}

/// A dying daemon lets go of the device a moment after its tokens. If fusermount3 looks at the mount in
/// between, it is not told ENOTCONN, and leaves the dead mount in place.
void wait_for_end(const UniqueFd& daemon) {
  constexpr int kLongestWaitMs = 1000;
  pollfd end{daemon.get(), POLLIN, 0};
  ::poll(&end, 1, kLongestWaitMs);
}

}  // namespace

Guard::Guard(int device) {
  Pipe daemon = Pipe::make();
  Pipe notifier = Pipe::make();
  process_ = ::fork();
  if (process_ < 0) throw Error::from_os(errno, "start", kProcessName);
  if (process_ == 0) {
    ::dup2(device, kGuardedDevice);
    ::dup2(daemon.read_end.get(), kDaemonToken);
    ::dup2(notifier.read_end.get(), kNotifierToken);
    ::setsid();
    // It inherits auto_unmount's socket, so fusermount3 looks at the mount only once that is dead.
    ::execl("/proc/self/exe", kProcessName, nullptr);
    close_all_but({});
    ::_exit(run());
  }
  daemon_token_ = std::move(daemon.write_end);
  notifier_token_ = std::move(notifier.write_end);
}

Guard::~Guard() {
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

int Guard::run() {
  ::prctl(PR_SET_NAME, kProcessName);
  const UniqueFd daemon(static_cast<int>(::syscall(SYS_pidfd_open, ::getppid(), 0)));
  wait_for_input(kDaemonToken);
  ::fcntl(kGuardedDevice, F_SETFL, O_NONBLOCK);
  std::vector<char> buffer(kernel_limits::kLargestRequest);
  while (true) {
    std::array<pollfd, 2> sources = {{{kGuardedDevice, POLLIN, 0}, {kNotifierToken, POLLIN, 0}}};
    ::poll(sources.data(), sources.size(), -1);
    if (sources[1].revents != 0 || (sources[0].revents & (POLLERR | POLLNVAL)) != 0) break;
    fail_one_request(buffer);
  }
  ::close(kGuardedDevice);
  wait_for_end(daemon);
  return 0;
}

}  // namespace storhfs
