#include "engine/os/openers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <optional>
#include <tuple>
#include "engine/os/process.h"
#include "engine/os/wake_signal.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// The kernel grants a read lease only while nobody has the file open for writing, in whichever namespace.
Openers::Found ask_for_lease(const File& file) {
  // Whoever opens the file meanwhile has us signalled, and the usual signal would end us.
  if (!file.on_local_filesystem() || ::fcntl(file.fd(), F_SETSIG, kWakeSignal) != 0)
    return Openers::Found::kUnknown;
  if (::fcntl(file.fd(), F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN ? Openers::Found::kSome : Openers::Found::kUnknown;
  ::fcntl(file.fd(), F_SETLEASE, F_UNLCK);
  return Openers::Found::kNone;
}

std::optional<std::tuple<unsigned, unsigned, std::uint64_t>> device_and_inode(const std::string& link) {
  struct statx found{};
  // The link may lead into our own mount, which must not be asked.
  if (::statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &found) != 0) return std::nullopt;
  return std::tuple(found.stx_dev_major, found.stx_dev_minor, found.stx_ino);
}

}  // namespace

Openers Openers::for_writing(const File& file) {
  Openers openers{ask_for_lease(file)};
  const auto wanted = openers.found == Found::kNone ? std::nullopt : device_and_inode(file.proc_path());
  if (!wanted) return openers;
  for_each_held_file([&](pid_t process, const std::string& link, const std::string& target) {
    struct stat own{};
    if (base_name(target) != base_name(file.path()) || device_and_inode(link) != wanted) return;
    if (::lstat(link.c_str(), &own) != 0 || (own.st_mode & S_IWUSR) == 0) return;
    openers.found = Found::kSome;
    openers.pids.insert(process);
  });
  return openers;
}

}  // namespace storhfs
