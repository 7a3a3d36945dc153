#include "engine/os/lock_table.h"

#include <fmt/format.h>

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <algorithm>
#include <fstream>

#include "engine/os/process.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {

namespace {

/// /proc/locks names whoever took a lock, although they may have ended and left it to a parent or a child.
std::optional<pid_t> successor_of(std::string_view path, std::uint64_t inode) {
  std::optional<pid_t> successor;
  for_each_held_file([&](pid_t process, const std::string& link, const std::string& target) {
    if (successor || !target.ends_with(path)) return;
    std::ifstream facts(fmt::format("/proc/{}/fdinfo/{}", process, base_name(link)));
    for (std::string line; std::getline(facts, line);) {
      if (line.starts_with("lock:") && line.find(fmt::format(":{} ", inode)) != std::string::npos)
        successor = process;
    }
  });
  return successor;
}

}  // namespace

LockTable LockTable::read() {
  std::ifstream listing("/proc/locks");
  return parse(listing);
}

LockTable LockTable::parse(std::istream& listing) {
  LockTable table;
  // "1: FLOCK  ADVISORY  WRITE 1234 fe:00:5678 0 EOF", with "->" before FLOCK for one who waits.
  for (std::string line; std::getline(listing, line);) {
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    const bool waits = std::erase(words, "->") > 0;
    if (words.size() < 6 || words[1] != "FLOCK") continue;
    const std::size_t device_end = words[5].rfind(':');
    const auto process = parse_number<pid_t>(words[4]);
    const auto inode = parse_count(words[5].substr(device_end + 1));
    if (!inode || !process || *process <= 0) continue;
    Users& users = table.users_[*inode][std::string(words[5].substr(0, device_end))];
    if (!waits) {
      users.holder = process;
    } else if (std::ranges::find(users.waiters, *process) == users.waiters.end()) {
      // The kernel repeats a lock if another is taken while we read.
      users.waiters.push_back(*process);
    }
  }
  return table;
}

LockTable::Users LockTable::users_of(const Directory& root, const std::string& path) const {
  struct stat file{};
  if (::fstatat(root.fd(), path.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0) return {};
  const auto devices = users_.find(file.st_ino);
  if (devices == users_.end()) return {};
  const std::map<std::string, Users>& candidates = devices->second;
  auto found = candidates.find(fmt::format("{:02x}:{:02x}", major(file.st_dev), minor(file.st_dev)));
  // On btrfs and overlays, stat makes up a device of its own.
  if (found == candidates.end() && major(file.st_dev) == 0 && candidates.size() == 1)
    found = candidates.begin();
  Users users = found != candidates.end() ? found->second : Users();
  if (users.holder && has_ended(*users.holder)) users.holder = successor_of(path, file.st_ino);
  return users;
}

std::string LockTable::lock_with_holder(const Directory& root, const std::string& path) const {
  const auto holder = users_of(root, path).holder;
  return fmt::format(
      "{}, which {} holds", path,
      holder ? ProcessName::of(*holder).text() : "a process on another machine or in another container");
}

}  // namespace storhfs
