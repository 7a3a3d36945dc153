#include "tests/support/files.h"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "engine/os/backdating.h"
#include "engine/util/error.h"
#include "engine/util/unique_fd.h"

namespace storhfs::test {

TempDir::TempDir() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "storhfs-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw Error::from_os(errno, "create", pattern);
  path_ = pattern;
  fs::permissions(path_, fs::perms(0755));  // Some tests act as another user.
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error::from_os(errno, "open", path.string());
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (const ssize_t count = ::read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw Error::from_os(errno, "read", path.string());
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw Error::from_os(errno, "write", path.string());
}

Names list_names(const fs::path& directory) {
  Names names;
  for (const auto& entry : fs::directory_iterator(directory)) names.push_back(entry.path().filename());
  return names;
}

FileStat stat_path(const fs::path& path) {
  struct statx raw{};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &raw) != 0)
    throw Error::from_os(errno, "stat", path.string());
  FileStat stat = FileStat::from(raw);
  if (may_be_backdated(stat.mtime)) stat.mtime = true_mtime(path, stat.mtime);
  return stat;
}

Names split_lines(std::string_view text) {
  Names lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

fs::path source_dir() { return STORHFS_SOURCE_DIR; }

fs::path reference_dir() {
  const fs::path path = source_dir() / "../shared/reference";
  return fs::exists(path) ? path : fs::path();
}

}  // namespace storhfs::test
