#pragma once

#include <sys/types.h>
#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include "engine/util/function_ref.h"

namespace storhfs {

// What /proc says of the callers. A thread id is 0 if the caller is outside our pid namespace.

/// Tells a process from every other, also from a later one with its pid.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t started = 0;

  friend auto operator<=>(const ProcessId&, const ProcessId&) = default;
};

struct ProcessFacts {
  ProcessId id;
  pid_t parent = 0;
  std::string command = "?";
  /// As getsid() has it; 0 if its leader is outside our pid namespace.
  pid_t session = 0;
};

/// If /proc does not show the thread, it counts as a process of its own, of which nothing is known.
ProcessFacts process_of(pid_t thread);
/// Its parent and so on, as far as they are in its session.
std::vector<ProcessId> ancestors_in_session(const ProcessFacts& process);
/// The sessions that have a process.
std::set<pid_t> living_sessions();

bool has_ended(pid_t process);
/// The same, but also if its parent has yet to wait for it, or another process has its pid.
bool has_exited(ProcessId process);

/// How people know a process.
struct ProcessName {
  pid_t pid = 0;
  std::string command;
  std::string user;

  static ProcessName of(pid_t thread);
  /// For a caller, whose user is known even where /proc does not show them.
  static ProcessName of(pid_t thread, uid_t user);
  /// Such as "php (pid 7, user www-data)".
  [[nodiscard]] std::string text() const;
};

/// Whether two threads are known to be of one process. Two unknown threads are not.
bool same_process(pid_t left, pid_t right);
/// Whether it is a thread of the kernel's NFS server.
bool is_nfs_server(pid_t thread);
/// Whether a signal has ended the thread's process, which is now cleaning up.
bool is_being_killed(pid_t thread);
/// Whether a signal waits that will end the thread's process, and is not merely handled or stops it.
bool has_fatal_signal_pending(pid_t thread);

/// Whether /proc shows that the thread has a file with this inode number open.
bool has_open(pid_t thread, std::uint64_t inode);

/// Visits the links in /proc to what other processes have open or are in, as far as we may look.
void for_each_held_file(
    FunctionRef<void(pid_t process, const std::string& link, const std::string& target)> visit);

/// Throws, with the cure, unless /proc shows this process.
void require_proc();
/// Whether /proc numbers processes as we do.
bool proc_is_of_our_namespace();

}  // namespace storhfs
