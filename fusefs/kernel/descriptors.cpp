#include "fusefs/kernel/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "engine/util/error.h"

namespace storhfs {
namespace {

// Raw calls, since sanitizers keep one record of descriptors for all threads.
void close_between(long first, long last) {
  if (first > last || ::syscall(SYS_close_range, first, last, 0) == 0) return;
  for (long fd = first; fd <= std::min(last, ::sysconf(_SC_OPEN_MAX)); ++fd) ::syscall(SYS_close, fd);
}

}  // namespace

Pipe Pipe::make() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error::from_os(errno, "create", "a pipe");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

void close_all_but(std::vector<int> kept) {
  std::ranges::sort(kept);
  int next = STDERR_FILENO + 1;
  for (const int fd : kept) {
    close_between(next, fd - 1);
    next = std::max(next, fd + 1);
  }
  close_between(next, INT_MAX);
}

void wait_for_input(int fd) {
  pollfd source{fd, POLLIN, 0};
  while (::poll(&source, 1, -1) < 0 && errno == EINTR) {
  }
}

}  // namespace storhfs
