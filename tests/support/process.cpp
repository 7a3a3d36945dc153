#include "tests/support/process.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <array>
#include <csignal>
#include <thread>

#include "engine/util/error.h"
#include "engine/util/text.h"
#include "engine/util/unique_fd.h"

namespace storhfs::test {

Process::Process(const std::string& script, const fs::path& directory) {
  const fs::path output = scratch_ / "output";
  write_file(output, "");
  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_APPEND, 0);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  std::string shell = "bash";
  std::string flag = "-c";
  std::string text =
      "export LC_ALL=C.UTF-8; set -o pipefail; cd " + word(directory) + " || exit 99\n" + script;
  const std::array<char*, 4> words = {shell.data(), flag.data(), text.data(), nullptr};
  const int error = ::posix_spawnp(&pid_, "bash", &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error::from_os(error, "start", "bash");
}

Process::~Process() {
  signal(SIGKILL);
  reap(0);
}

bool Process::reap(int flags) {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, flags) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

bool Process::running() { return !reap(WNOHANG); }

void Process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

bool Process::ends_within(std::chrono::milliseconds time) {
  if (status_) return true;
  const UniqueFd process(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  pollfd end{.fd = process.get(), .events = POLLIN, .revents = 0};
  return !process || ::poll(&end, 1, static_cast<int>(time.count())) != 0;
}

Finished Process::wait() {
  // ctest kills a test that hangs, and shows only what it has printed by then.
  if (!ends_within(std::chrono::minutes(2))) {
    Process listing("pstree --arguments --show-pids --hide-threads $PPID");
    listing.reap(0);
    fmt::print(stderr, "Process {} has not ended after two minutes. Its output:\n{}\n{}", pid_,
               printable(output()), listing.output());
  }
  reap(0);
  return {status_.value_or(-1), output()};
}

Finished run(const std::string& script, const fs::path& directory) {
  return Process(script, directory).wait();
}

void clean_up(const char* script, const fs::path& directory) noexcept {
  try {
    run(script, directory);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

std::string output_of(const std::string& script, const fs::path& directory) {
  const Finished outcome = run("set -e\n" + script, directory);
  if (outcome.status != 0) {
    throw Error(EIO,
                script + "\nended with status " + std::to_string(outcome.status) + ":\n" + outcome.output);
  }
  return outcome.output;
}

std::string word(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string{letter};
  return quoted + "'";
}

std::string program() { return word(STORHFS_PROGRAM); }

std::string environment(const char* name) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (std::chrono::steady_clock::now() < deadline) {
    bool holds = false;
    if (errno_of([&] { holds = condition(); }) == 0 && holds) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition();
}

int errno_of(const std::function<void()>& action) {
  try {
    action();
    return 0;
  } catch (const Error& error) {
    return error.code();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
}

bool is_sanitized() { return !std::string_view(STORHFS_SANITIZE).empty(); }

std::size_t rounds(std::size_t usual) { return is_sanitized() ? usual / 4 : usual; }

}  // namespace storhfs::test
