#include "tests/support/race.h"

#include <fcntl.h>

#include <future>
#include <set>

#include "engine/util/error.h"
#include "engine/util/unique_fd.h"

namespace storhfs::test {
namespace {

std::string checked_read(const fs::path& path, const RecordId& id) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat raw{};
  if (!file || ::fstat(file.get(), &raw) != 0) throw Error::from_os(errno, "open", path.string());
  // In two pieces, so that a replace can fall between them.
  std::string bytes(static_cast<std::size_t>(raw.st_size) + 100, '\0');
  const ssize_t head = ::read(file.get(), bytes.data(), 50);
  const ssize_t tail = head == 50 ? ::read(file.get(), &bytes[50], bytes.size() - 50) : -1;
  if (tail < 0) throw Error::from_os(errno, "read", path.string());
  if (head + tail != raw.st_size) throw Error(EIO, "the size differs from fstat's");
  bytes.resize(static_cast<std::size_t>(raw.st_size));
  if (!is_whole_version(id, bytes)) throw Error(EIO, "torn: " + bytes.substr(0, 80));
  return bytes;
}

}  // namespace

Names racing_reads(const fs::path& directory, const std::vector<RecordId>& ids, std::size_t reads) {
  const auto reader = [&] {
    Names faults;
    std::set<std::size_t> sizes;
    for (std::size_t number = 0; number < reads / 2 && faults.size() < 10; ++number) {
      const RecordId& id = ids[number % ids.size()];
      try {
        sizes.insert(checked_read(directory / id.file_name(), id).size());
      } catch (const Error& error) {
        faults.emplace_back(error.what());
      }
    }
    if (sizes.size() <= ids.size()) faults.emplace_back("the reads raced with no write");
    return faults;
  };
  auto other = std::async(std::launch::async, reader);
  Names faults = reader();
  for (std::string& fault : other.get()) faults.push_back(std::move(fault));
  return faults;
}

}  // namespace storhfs::test
