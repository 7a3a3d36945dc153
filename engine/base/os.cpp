#include "engine/base/os.h"

#include <cerrno>

namespace storhfs {

long Os::call(OsCall /*what*/, int /*fd*/, FunctionRef<long()> syscall) {
  while (true) {
    const long result = syscall();
    if (result >= 0) return result;
    if (errno != EINTR) return -errno;
  }
}

}  // namespace storhfs
