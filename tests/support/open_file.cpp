#include "tests/support/open_file.h"

#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <utility>

#include "engine/util/error.h"

namespace storhfs::test {

OpenFile::OpenFile(const fs::path& path, int flags) : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) throw Error::from_os(errno, "open", path.string());
}

OpenFile::~OpenFile() {
  if (fd_ >= 0) ::close(fd_);
}

std::string OpenFile::read() const {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (const ssize_t count = ::pread(fd_, buffer.data(), buffer.size(), static_cast<off_t>(bytes.size()))) {
    if (count < 0) throw Error::from_os(errno, "read", "an open file");
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

FileStat OpenFile::stat() const {
  struct statx raw{};
  if (::statx(fd_, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &raw) != 0)
    throw Error::from_os(errno, "stat", "an open file");
  return FileStat::from(raw);
}

int OpenFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
    if (count < 0) return errno;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return 0;
}

int OpenFile::truncate(std::size_t size) const {
  return ::ftruncate(fd_, static_cast<off_t>(size)) != 0 ? errno : 0;
}

int OpenFile::rewrite(std::string_view bytes) const {
  return truncate(0) != 0 || ::lseek(fd_, 0, SEEK_SET) != 0 ? errno : write(bytes);
}

int OpenFile::sync() const { return ::fsync(fd_) != 0 ? errno : 0; }

int OpenFile::flock(int operation) const { return ::flock(fd_, operation) != 0 ? errno : 0; }

int OpenFile::close() { return ::close(std::exchange(fd_, -1)) != 0 ? errno : 0; }

int rename_errno(const fs::path& from, const fs::path& to) {
  return ::rename(from.c_str(), to.c_str()) != 0 ? errno : 0;
}

int sync_errno(const fs::path& directory) { return OpenFile(directory, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace storhfs::test
