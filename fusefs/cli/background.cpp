#include "fusefs/cli/background.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <tuple>

#include "engine/util/error.h"
#include "fusefs/cli/usage_error.h"
#include "fusefs/kernel/descriptors.h"

namespace storhfs {

std::optional<int> Background::enter() {
  Pipe pipe = Pipe::make();
  const pid_t daemon = ::fork();
  if (daemon < 0) throw Error::from_os(errno, "start", "the daemon");
  if (daemon == 0) {
    // It is still in the terminal's process group, and may hold storh's lock when Ctrl-Z is pressed.
    std::ignore = std::signal(SIGTSTP, SIG_IGN);
    waiter_ = std::move(pipe.write_end);
    return std::nullopt;
  }
  pipe.write_end.reset();
  wait_for_input(pipe.read_end.get());
  if (char ready = 0; ::read(pipe.read_end.get(), &ready, 1) == 1) return 0;
  int status = 0;
  ::waitpid(daemon, &status, 0);
  if (WIFEXITED(status) && WEXITSTATUS(status) != 0) return WEXITSTATUS(status);  // It has said why.
  throw Error(EIO, "the daemon ended before the mount was ready; run it with -f to see why");
}

void Background::report_ready() {
  if (!waiter_) return;
  // Not before the mount: autofs makes all but its own process group wait at the mount point.
  ::setsid();
  const UniqueFd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!null) throw Error::from_os(errno, "open", "/dev/null");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), stream);
  [[maybe_unused]] const ssize_t ignored = ::write(waiter_.get(), "", 1);
  waiter_.reset();
}

void ensure_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() takes the lowest free number, which is this one.
    if (::fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) ::_exit(kExitFailure);
  }
}

}  // namespace storhfs
