#pragma once

#include <map>
#include <set>

#include "engine/util/unique_fd.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"
#include "tests/support/test_os.h"

namespace storhfs::test {

/// Files by path, with their bytes. A directory's path ends in a slash.
using DiskImage = std::map<std::string, std::string>;

void write_image(const DiskImage& image, const fs::path& directory);

/// Knows what of a tree has been synced, and so what a crash could leave of it.
class CrashOs final : public TestOs {
 public:
  /// All that is under `root` now counts as durable.
  explicit CrashOs(fs::path root);

  long call(OsCall what, int fd, FunctionRef<long()> syscall) override;

  /// What kill -9 would leave, what a power cut would at worst, and some mixtures in which each file and each
  /// name has or has not reached the disk.
  std::set<DiskImage> crash_images(Dice& dice);

 private:
  using Inode = std::uint64_t;
  struct State {
    std::map<std::string, Inode> entries;
    std::string bytes;
  };

  Inode pin(const fs::path& path);
  State state_of(Inode inode);
  void sync_tree(Inode inode);
  void add_to(DiskImage& image, const std::string& path, Inode inode,
              const std::function<bool()>& reached_disk);

  fs::path root_;
  std::map<Inode, UniqueFd> pinned_;  // Open, so that no number is used twice.
  std::map<Inode, State> durable_;
};

}  // namespace storhfs::test
