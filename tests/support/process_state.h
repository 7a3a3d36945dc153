#pragma once

#include "tests/support/process.h"

namespace storhfs::test {

/// Keeps every thread of a process stopped for as long as it lives.
class Paused : Pinned {
 public:
  explicit Paused(Process& process);
  ~Paused();

 private:
  Process& process_;
};

/// A number in /proc/PID/status, such as "Threads" or "VmRSS".
std::uint64_t status_number(const Process& process, const std::string& field);
/// Whether it sleeps in the system call with this SYS_ number.
bool sleeps_in(const Process& process, long call);
/// How many of its threads /proc/locks shows blocked in flock.
std::size_t flock_waits(const Process& process);

}  // namespace storhfs::test
