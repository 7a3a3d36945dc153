#include "fusefs/kernel/session.h"

#include <fmt/format.h>

#include <fuse_lowlevel.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <csignal>

#include "engine/os/thread.h"
#include "engine/util/scope_exit.h"
#include "fusefs/kernel/descriptors.h"
#include "fusefs/kernel/workers.h"

namespace storhfs {
namespace {

UniqueFd catch_stop_signals() {
  sigset_t stop = stop_signal_set();
  if (is_signal_ignored(SIGHUP)) ::sigdelset(&stop, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  UniqueFd signals(::signalfd(-1, &stop, SFD_CLOEXEC));
  if (!signals) throw Error::from_os(errno, "create", "a signalfd");
  return signals;
}

fuse_session* new_session(const SessionOptions& options, Server& server) {
  std::string flags = "-osubtype=storhfs";
  for (const std::string& flag : options.mount_flags) {
    flags += ',';
    for (const char letter : flag)
      flags += letter == ',' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  }
  flags += options.debug ? ",default_permissions,nosuid,nodev,debug" : ",default_permissions,nosuid,nodev";
  std::string program = "storhfs";
  std::array<char*, 3> words = {program.data(), flags.data(), nullptr};
  fuse_args arguments = FUSE_ARGS_INIT(2, words.data());
  const fuse_lowlevel_ops operations = make_operations(server.filesystem.needs_opens());
  fuse_session* session = fuse_session_new(&arguments, &operations, sizeof operations, &server);
  fuse_opt_free_args(&arguments);
  return session;
}

void end_session(fuse_session* session) {
  fuse_session_unmount(session);
  fuse_session_destroy(session);
}

/// Whether `fd` became readable before anything in `others` did.
bool comes_first(int fd, std::array<int, 2> others) {
  std::array<pollfd, 3> sources = {{{fd, POLLIN, 0}, {others[0], POLLIN, 0}, {others[1], POLLIN, 0}}};
  while (::poll(sources.data(), sources.size(), -1) < 0 && errno == EINTR) {
  }
  return sources[0].revents != 0;
}

}  // namespace

Session::Session(Filesystem& filesystem, RequestCounts& counts, Notifier& notifier,
                 const std::string& mount_point, SessionOptions options)
    : notifier_(notifier),
      options_(std::move(options)),
      library_log_(filesystem.log()),
      signals_(catch_stop_signals()),
      server_{filesystem, counts, options_.acl_checks, {}},
      session_(new_session(options_, server_), end_session) {
  if (!session_) throw Error(EINVAL, library_log_.held_error() + "; see storhfs --help");
  if (fuse_session_mount(session_.get(), mount_point.c_str()) != 0) {
    const std::string cause = library_log_.held_error();
    throw Error(
        EIO, fmt::format("cannot mount on {}: {}; check that fuse3 is installed and that you may mount here",
                         mount_point, cause.empty() ? "fusermount3 refused" : cause));
  }
  library_log_.pass_errors_on();
  notifier_.connect(fuse_session_fd(session_.get()), filesystem.log());
  if (options_.most_threads > 1) notifier_.allow_listing(mount_point);
}

Session::~Session() { notifier_.disconnect(); }

void Session::serve(FunctionRef<void()> on_ready, FunctionRef<void()> on_stop) {
  Pipe connected = Pipe::make();
  server_.on_init = [&] { connected.write_end.reset(); };
  const Workers workers(session_.get(), server_.counts, options_.most_threads);
  // However we leave, and while the workers still answer.
  const ScopeExit stop([&] {
    server_.stopping = true;  // Interrupts every request that waits.
    server_.filesystem.waiting_room().close();
    on_stop();
  });
  if (comes_first(connected.read_end.get(), {workers.ended_fd(), signals_.get()})) {
    on_ready();
    comes_first(workers.ended_fd(), {signals_.get(), -1});
  }

  if (workers.failure() != 0) throw Error::from_os(workers.failure(), "read", "/dev/fuse");
}

std::string Session::library_version() { return fuse_pkgversion(); }

}  // namespace storhfs
