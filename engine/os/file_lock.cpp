#include "engine/os/file_lock.h"

#include <sys/file.h>

#include <cerrno>

#include "engine/os/wake_signal.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

bool take_lock(const File& file, int flags) {
  const long result = file.os().call(OsCall::kLock, file.fd(), [&] {
    const int locked = ::flock(file.fd(), LOCK_EX | flags);
    if (locked != 0 && errno == EINTR) errno = EWOULDBLOCK;
    return locked;
  });
  if (result < 0 && result != -EWOULDBLOCK)
    throw Error::from_os(static_cast<int>(-result), "lock", file.path());
  return result == 0;
}

}  // namespace

FileLock::FileLock(const Caller& caller, FunctionRef<File()> open) : file_(open()) {
  // The collection may have been removed by whoever held the lock.
  for (wait(caller); file_.stat().links == 0; wait(caller)) file_ = open();
}

// A copy of the descriptor, which a new thread's table has for a moment, must not keep the lock.
FileLock::~FileLock() { ::flock(file_.fd(), LOCK_UN); }

void FileLock::wait(const Caller& caller) const {
  if (take_lock(file_, LOCK_NB)) return;
  // Blocking, not polling: a busy application frees the lock only for moments.
  const WakeTimer timer(std::chrono::milliseconds(20));
  while (!caller.interrupted()) {
    if (take_lock(file_, 0)) return;
  }
  throw Error(EINTR, "interrupted while another process held " + file_.path());
}

}  // namespace storhfs
