#include "engine/base/os.h"

#include <sched.h>
#include <algorithm>
#include <cerrno>

namespace storhfs {

long Os::call(OsCall /*what*/, int /*fd*/, FunctionRef<long()> syscall) {
  while (true) {
    const long result = syscall();
    if (result >= 0) return result;
    if (errno != EINTR) return -errno;
  }
}

std::size_t Os::threads() const {
  constexpr int kMost = 8;
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMost;  // More than the set can hold.
  return static_cast<std::size_t>(std::clamp(CPU_COUNT(&allowed), 1, kMost));
}

}  // namespace storhfs
