#include "tests/support/process_state.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

namespace storhfs::test {
namespace {

fs::path proc_of(const Process& process) { return fs::path("/proc") / std::to_string(process.pid()); }

}  // namespace

Paused::Paused(Process& process) : process_(process) {
  process.signal(SIGSTOP);
  const fs::path threads = proc_of(process) / "task";
  EXPECT_TRUE(eventually([&] {
    return std::ranges::all_of(list_names(threads), [&](const std::string& thread) {
      return read_file(threads / thread / "status").find("State:\tT") != std::string::npos;
    });
  }));
}

Paused::~Paused() { process_.signal(SIGCONT); }

std::uint64_t status_number(const Process& process, const std::string& field) {
  const std::string status = read_file(proc_of(process) / "status");
  return std::stoull(status.substr(status.find('\n' + field + ':') + field.size() + 2));
}

bool sleeps_in(const Process& process, long call) {
  return read_file(proc_of(process) / "syscall").starts_with(std::to_string(call) + ' ');
}

std::size_t flock_waits(const Process& process) {
  const std::string waiter = "-> FLOCK  ADVISORY  WRITE " + std::to_string(process.pid()) + ' ';
  return static_cast<std::size_t>(
      std::ranges::count_if(split_lines(read_file("/proc/locks")),
                            [&](const std::string& line) { return line.find(waiter) != std::string::npos; }));
}

}  // namespace storhfs::test
