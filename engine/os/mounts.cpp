#include "engine/os/mounts.h"

#include "engine/os/process.h"
#include "engine/util/error.h"

#include <mntent.h>

#include <memory>
#include <vector>

namespace storhfs {

std::set<std::string> storhfs_mount_points() {
  require_proc();
  const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "re"), ::endmntent);
  if (!table) throw Error::from_os(errno, "read", "/proc/self/mounts");
  mntent entry{};
  std::vector<char> strings(std::size_t{64} << 10U);
  std::set<std::string> found;
  while (::getmntent_r(table.get(), &entry, strings.data(), static_cast<int>(strings.size())) != nullptr) {
    // The last mount on a path is the one in sight.
    found.erase(entry.mnt_dir);
    if (std::string_view(entry.mnt_type) == "fuse.storhfs") found.insert(entry.mnt_dir);
  }
  return found;
}

}  // namespace storhfs
