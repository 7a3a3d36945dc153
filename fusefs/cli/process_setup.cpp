#include "fusefs/cli/process_setup.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <tuple>

#include "engine/os/process.h"
#include "engine/util/error.h"
#include "engine/util/unique_fd.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/kernel/descriptors.h"

namespace storhfs {
namespace {

spdlog::sink_ptr file_sink(const std::string& file) {
  // The log names records and values, so a new one is private. spdlog would also create missing directories.
  if (const UniqueFd created(::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
      !created) {
    const Error error = Error::from_os(errno, "open the log_file", file);
    throw Error(error.code(), std::string(error.what()) + "; choose a path that you may write to");
  }
  return std::make_shared<spdlog::sinks::basic_file_sink_mt>(file);
}

}  // namespace

void prepare_for_store_work() {
  require_proc();
  // A new directory must have its mode from the first moment. Files start as 0600 anyway.
  ::umask(0);
  // Each large record that is open takes a descriptor, and so does each bucket that is written to.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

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

void notify_service_manager(std::string_view state) {
  const char* value = ::secure_getenv("NOTIFY_SOCKET");
  const std::string_view path = value != nullptr ? value : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() < 2 || path.size() >= sizeof address.sun_path) return;
  path.copy(&address.sun_path[0], path.size());
  if (path[0] == '@') address.sun_path[0] = '\0';
  const UniqueFd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!socket) return;
  ::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::shared_ptr<spdlog::logger> make_logger(LogLevel level, const std::string& file, bool foreground) {
  spdlog::sink_ptr sink;
  if (!file.empty()) {
    sink = file_sink(file);
  } else if (foreground) {
    sink = std::make_shared<spdlog::sinks::stderr_color_sink_mt>();
  } else {
    sink = std::make_shared<spdlog::sinks::syslog_sink_mt>("storhfs", LOG_PID, LOG_DAEMON, false);
  }
  auto logger = std::make_shared<spdlog::logger>("storhfs", std::move(sink));
  logger->set_level(static_cast<spdlog::level::level_enum>(level));
  logger->flush_on(spdlog::level::trace);
  return logger;
}

}  // namespace storhfs
