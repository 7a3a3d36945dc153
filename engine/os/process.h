#pragma once

#include <sys/types.h>
#include <string>
#include "engine/util/function_ref.h"

namespace storhfs {

// What /proc says of the callers. A thread id is 0 if the caller is outside our pid namespace.

/// Whether two threads are known to be of one process. Two unknown threads are not.
bool same_process(pid_t left, pid_t right);
/// Whether a signal has ended the thread's process, which is now cleaning up.
bool is_being_killed(pid_t thread);

/// Visits the links in /proc to what other processes have open or are in, as far as we may look.
void for_each_held_file(
    FunctionRef<void(pid_t process, const std::string& link, const std::string& target)> visit);

/// Whether /proc numbers processes as we do.
bool proc_is_of_our_namespace();

}  // namespace storhfs
