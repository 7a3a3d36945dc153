#include "engine/os/file_lock.h"

#include <sys/file.h>

#include <cerrno>

#include "engine/os/limits.h"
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

std::optional<File> open_lock_file(const Directory& root, const std::string& path) {
  try {
    // NFS grants an exclusive lock only on a descriptor that may write.
    if (!root.on_local_filesystem()) return root.find_file(path, O_RDWR);
  } catch (const Error& error) {
    if (error.code() != EACCES && error.code() != EROFS) throw;
  }
  return root.find_file(path, O_RDONLY);
}

/// Returns what Caller::begin_lock_hold() gave.
std::shared_ptr<void> wait_for_lock(const Caller& caller, const Directory& root, const File& file) {
  if (auto hold = caller.begin_lock_hold(); take_lock(file, LOCK_NB)) return hold;
  std::optional<WakeTimer> timer;
  LockWait wait;
  while (!caller.interrupted()) {
    if (std::chrono::steady_clock::now() >= caller.lock_deadline()) throw LockBusy(root, file.path());
    // Blocking, not polling: a busy application frees the lock only for moments.
    if (!timer) {
      timer.emplace(os_limits::kLockWakeInterval);
      wait = caller.begin_lock_wait(root, file.path());
    }
    if (auto hold = caller.begin_lock_hold(); take_lock(file, 0)) return hold;
  }
  throw Error(EINTR, "interrupted while another process held " + file.path());
}

}  // namespace

LockPtr FileLock::take_existing(const Caller& caller, const Directory& root, const std::string& path) {
  // Whoever held the lock last may have removed the file.
  for (LockPtr lock = caller.held_lock(path);;) {
    if (const FileStat stat = lock ? lock->file_.stat() : FileStat{.links = 0}; stat.links > 0) {
      if (!stat.is_regular()) throw Error(EIO, path + " is not a regular file");
      return lock;
    }
    auto file = open_lock_file(root, path);
    if (!file) return nullptr;
    auto hold = wait_for_lock(caller, root, *file);
    lock = std::make_shared<FileLock>(std::move(*file), std::move(hold));
  }
}

LockPtr FileLock::take(const Caller& caller, const Directory& root, const std::string& path,
                       FunctionRef<void()> create) {
  while (true) {
    if (LockPtr lock = take_existing(caller, root, path)) return lock;
    create();
  }
}

// A copy of the descriptor, which a new thread's table has for a moment, must not keep the lock.
FileLock::~FileLock() {
  if (file_.fd() >= 0) ::flock(file_.fd(), LOCK_UN);
}

}  // namespace storhfs
