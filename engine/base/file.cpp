#include "engine/base/file.h"

#include "engine/base/error.h"
#include "engine/base/path.h"

namespace storhfs {

long File::checked(OsCall what, std::string_view action, FunctionRef<long()> syscall,
                   std::string_view name) const {
  const long result = os_->call(what, fd(), syscall);
  if (result < 0) throw Error::from_os(static_cast<int>(-result), action, join_path(path_, name));
  return result;
}

std::string File::proc_path() const { return "/proc/self/fd/" + std::to_string(fd()); }

FileStat File::stat() const {
  struct stat raw{};
  checked(OsCall::kStat, "stat", [&] { return ::fstat(fd(), &raw); });
  return FileStat::from(raw);
}

struct statvfs File::filesystem_usage() const {
  struct statvfs usage{};
  checked(OsCall::kStat, "measure the filesystem of", [&] { return ::fstatvfs(fd(), &usage); });
  return usage;
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const long count = checked(OsCall::kRead, "read", [&] {
      return ::pread(fd(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

std::string File::read_start(std::uint64_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_at(0, bytes));
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = static_cast<std::size_t>(checked(OsCall::kWrite, "write", [&] {
      return ::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    }));
    bytes.remove_prefix(count);
    offset += count;
  }
}

}  // namespace storhfs
