#include "fusefs/cli/child_process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "engine/util/scope_exit.h"

namespace storhfs {
namespace {

pid_t spawn(const ChildProcess& child) {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawnattr_init(&attributes);
  const ScopeExit destroy([&] {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  });
  for (const auto& [file, number] :
       {std::pair(child.input, STDIN_FILENO), std::pair(child.output, STDOUT_FILENO),
        std::pair(child.errors, STDERR_FILENO)}) {
    if (file != nullptr) ::posix_spawn_file_actions_adddup2(&actions, file->fd(), number);
  }
  for (const int lock : child.locks) ::posix_spawn_file_actions_adddup2(&actions, lock, lock);
  if (!child.directory.empty()) ::posix_spawn_file_actions_addchdir_np(&actions, child.directory.c_str());
  // We ignore SIGPIPE, and a pipeline needs it.
  sigset_t defaults{};
  ::sigemptyset(&defaults);
  ::sigaddset(&defaults, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &defaults);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words = child.words;
  std::vector<char*> line;
  line.reserve(words.size() + 1);
  for (std::string& word : words) line.push_back(word.data());
  line.push_back(nullptr);
  pid_t process = 0;
  if (const int error = ::posix_spawnp(&process, line[0], &actions, &attributes, line.data(), environ))
    throw Error::from_os(error, "start", words[0]);
  return process;
}

}  // namespace

int ChildProcess::run(const Caller& user) const {
  // A signal ends the poll, unless it comes just before.
  constexpr int kLookEveryMilliseconds = 100;
  constexpr int kKilledBySignal = 128;
  user.stop_if_interrupted();
  const pid_t process = spawn(*this);
  const UniqueFd handle(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)));
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(process, &status, WNOHANG)) == 0 && !user.interrupted()) {
    pollfd end{.fd = handle.get(), .events = POLLIN, .revents = 0};
    ::poll(&end, 1, kLookEveryMilliseconds);
  }
  if (ended == 0) {
    ::kill(process, SIGTERM);
    ended = ::waitpid(process, &status, 0);
  }
  if (ended < 0) throw Error::from_os(errno, "wait for", words[0]);
  user.stop_if_interrupted();
  return WIFEXITED(status) ? WEXITSTATUS(status) : kKilledBySignal + WTERMSIG(status);
}

}  // namespace storhfs
