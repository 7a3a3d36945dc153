#include "fusefs/kernel/own_listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <vector>

#include "engine/util/scope_exit.h"
#include "fusefs/kernel/descriptors.h"
#include "fusefs/kernel/limits.h"

namespace storhfs {

// Raw calls, since sanitizers keep one record of descriptors for all threads.
void list_own_directory(const std::string& path, Cookie after,
                        FunctionRef<bool(std::string_view name)> goes_on) {
  if (::unshare(CLONE_FILES) != 0) return;
  close_all_but({});
  const long fd = ::syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (fd < 0) return;
  const ScopeExit close([&] { ::syscall(SYS_close, fd); });
  ::lseek(static_cast<int>(fd), static_cast<off_t>(after), SEEK_SET);
  std::vector<char> buffer(kernel_limits::kOwnListingBytes);
  for (long size = 0; (size = ::syscall(SYS_getdents64, fd, buffer.data(), buffer.size())) > 0;) {
    dirent64 head{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += head.d_reclen) {
      std::memcpy(&head, &buffer[at], offsetof(dirent64, d_name));
      if (!goes_on(&buffer[at + offsetof(dirent64, d_name)])) return;
    }
  }
}

}  // namespace storhfs
