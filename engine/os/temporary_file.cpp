#include "engine/os/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <cstdlib>
#include <filesystem>

#include "engine/util/error.h"

namespace storhfs {
namespace {

std::string make_private_directory() {
  std::string path = std::filesystem::absolute(temporary_directory()) / "storhfs-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr)
    throw Error::from_os(errno, "create a directory in", temporary_directory());
  return path;
}

}  // namespace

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

TemporaryDirectory::TemporaryDirectory(Os& os)
    : path_(make_private_directory()), directory_(Directory::open_root(os, path_)) {}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace storhfs
