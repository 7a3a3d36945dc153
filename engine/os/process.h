#pragma once

#include <sys/types.h>

namespace storhfs {

// What /proc says of the callers. A thread id is 0 if the caller is outside our pid namespace.

/// Whether two threads are known to be of one process. Two unknown threads are not.
bool same_process(pid_t left, pid_t right);
/// Whether a signal has ended the thread's process, which is now cleaning up.
bool is_being_killed(pid_t thread);

}  // namespace storhfs
