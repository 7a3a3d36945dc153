#include "engine/os/os.h"

#include <sched.h>
#include <algorithm>
#include <cerrno>
#include <thread>

#include "engine/os/limits.h"

namespace storhfs {

long Os::call(OsCall what, int /*fd*/, FunctionRef<long()> syscall) {
  // On shared storage a name may lead to a file that another machine has just replaced. The next try looks it
  // up anew.
  for (int stale = 0;;) {
    const long result = syscall();
    if (result >= 0) return result;
    const int error = errno;
    const bool by_name = what == OsCall::kOpen || what == OsCall::kStat || what == OsCall::kMakeEntry ||
                         what == OsCall::kRename || what == OsCall::kRemove;
    if (error == ESTALE && by_name && ++stale < os_limits::kTriesWhileStale) {
      std::this_thread::sleep_for(std::chrono::microseconds(50 << stale));
    } else if (error != EINTR) {
      return -error;
    }
  }
}

std::size_t Os::threads() const {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return os_limits::kMostThreads;  // More than the set can hold.
  return static_cast<std::size_t>(std::clamp(CPU_COUNT(&allowed), 1, os_limits::kMostThreads));
}

}  // namespace storhfs
