#include "tests/support/crash_os.h"

#include <fcntl.h>

namespace storhfs::test {
namespace {

fs::path path_of_fd(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

}  // namespace

void write_image(const DiskImage& image, const fs::path& directory) {
  for (const auto& [path, bytes] : image) {
    if (path.ends_with('/')) {
      fs::create_directories(directory / path);
    } else {
      write_file(directory / path, bytes);
    }
  }
}

CrashOs::CrashOs(fs::path root) : root_(std::move(root)) { sync_tree(pin(root_)); }

CrashOs::Inode CrashOs::pin(const fs::path& path) {
  struct stat raw{};
  ::stat(path.c_str(), &raw);
  if (!pinned_.contains(raw.st_ino)) pinned_[raw.st_ino].reset(::open(path.c_str(), O_PATH | O_CLOEXEC));
  return raw.st_ino;
}

CrashOs::State CrashOs::state_of(Inode inode) {
  const fs::path path = path_of_fd(pinned_.at(inode).get());
  if (!fs::is_directory(path)) return {{}, read_file(path)};
  State state;
  for (const std::string& name : list_names(path)) state.entries[name] = pin(path / name);
  return state;
}

void CrashOs::sync_tree(Inode inode) {
  const State& state = durable_[inode] = state_of(inode);
  for (const auto& [name, child] : state.entries) sync_tree(child);
}

long CrashOs::call(OsCall what, int fd, FunctionRef<long()> syscall) {
  // The model stands in for the disk, which would only make the test slow.
  const bool is_sync = what == OsCall::kSync || what == OsCall::kSyncFilesystem;
  const long result = is_sync ? TestOs::call(what, fd, [] { return 0L; }) : TestOs::call(what, fd, syscall);
  if (result == 0 && what == OsCall::kSync) {
    const Inode inode = pin(path_of_fd(fd));
    durable_[inode] = state_of(inode);
  }
  if (result == 0 && what == OsCall::kSyncFilesystem) sync_tree(pin(root_));
  return result;
}

void CrashOs::add_to(DiskImage& image, const std::string& path, Inode inode,
                     const std::function<bool()>& reached_disk) {
  const State now = state_of(inode);
  const State synced = durable_.contains(inode) ? durable_[inode] : State();
  if (!fs::is_directory(path_of_fd(pinned_.at(inode).get()))) {
    const bool grew = now.bytes.size() > synced.bytes.size() && now.bytes.starts_with(synced.bytes);
    image[path] = reached_disk() ? now.bytes : synced.bytes;
    if (grew && image[path] == synced.bytes && reached_disk()) {
      image[path] =
          now.bytes.substr(0, ((now.bytes.size() + synced.bytes.size()) / 3) + (synced.bytes.size() / 3) + 1);
    }
    return;
  }
  image[path + '/'];
  std::set<std::string> names;
  for (const State* state : {&now, &synced}) {
    for (const auto& [name, child] : state->entries) names.insert(name);
  }
  for (const std::string& name : names) {
    const auto& entries = reached_disk() ? now.entries : synced.entries;
    if (entries.contains(name))
      add_to(image, (fs::path(path) / name).string(), entries.at(name), reached_disk);
  }
}

std::set<DiskImage> CrashOs::crash_images(Dice& dice) {
  std::set<DiskImage> images;
  for (const int way : {0, 1, 2}) {
    DiskImage image;
    add_to(image, ".", pin(root_), [&] { return way == 2 ? dice.one_in(2) : way == 0; });
    images.insert(std::move(image));
  }
  return images;
}

}  // namespace storhfs::test
