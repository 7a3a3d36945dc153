#include "engine/os/mounts.h"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "engine/os/process.h"
#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// The kernel writes a space, a tab, a newline and a backslash as a backslash and three octal digits.
std::string mount_table_path(std::string_view field) {
  std::string path;
  for (; !field.empty(); field.remove_prefix(1)) {
    auto letter = static_cast<unsigned char>(field.front());
    if (letter == '\\' && field.size() > 3) {
      const std::string_view digits = field.substr(1, 3);
      std::from_chars(digits.begin(), digits.end(), letter, 8);
      field.remove_prefix(3);
    }
    path += static_cast<char>(letter);
  }
  return path;
}

}  // namespace

std::map<std::string, StorhfsMount> storhfs_mounts() {
  enum Field : std::uint8_t { kDevice = 2, kRoot, kMountPoint, kOptions };
  require_proc();
  std::ifstream table("/proc/self/mountinfo");
  if (!table) throw Error::from_os(errno, "read", "/proc/self/mountinfo");
  std::map<std::string, StorhfsMount> found;
  for (std::string line; std::getline(table, line);) {
    const auto fields = split(line, ' ');
    const std::string mount_point = mount_table_path(fields.at(kMountPoint));
    // The last mount on a path is the one in sight.
    found.erase(mount_point);
    if (line.find(" - fuse.storhfs ") == std::string::npos) continue;
    found[mount_point] = {std::string(fields[kDevice]), mount_table_path(fields[kRoot].substr(1)),
                          fields.at(kOptions).starts_with("ro")};
  }
  return found;
}

std::set<std::string> storhfs_mount_points() {
  std::set<std::string> points;
  for (const auto& [point, mount] : storhfs_mounts()) points.insert(point);
  return points;
}

}  // namespace storhfs
