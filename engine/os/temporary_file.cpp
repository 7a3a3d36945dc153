#include "engine/os/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <cstdlib>

#include "engine/util/error.h"

namespace storhfs {

std::string temporary_directory() {
  const char* chosen = ::secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

File make_temporary_file(Os& os, std::string purpose) {
  std::string path = temporary_directory() + "/storhfs-XXXXXX";
  purpose += " in " + temporary_directory();
  UniqueFd descriptor(::mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor || ::unlink(path.c_str()) != 0) throw Error::from_os(errno, "create", purpose);
  return {os, std::move(descriptor), std::move(purpose)};
}

}  // namespace storhfs
