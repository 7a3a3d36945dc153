#include "engine/os/temporary_file.h"

#include <fcntl.h>
#include <cstdio>
#include <memory>

#include "engine/util/error.h"

namespace storhfs {

File make_temporary_file(Os& os, std::string purpose) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): it does not see that `stream` closes it.
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::tmpfile(), std::fclose);
  UniqueFd descriptor(stream ? ::fcntl(::fileno(stream.get()), F_DUPFD_CLOEXEC, 0) : -1);
  if (!descriptor) throw Error::from_os(errno, "create", purpose);
  return {os, std::move(descriptor), std::move(purpose)};
}

}  // namespace storhfs
