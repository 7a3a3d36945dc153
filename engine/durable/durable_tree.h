#pragma once

#include <condition_variable>
#include <thread>
#include <unordered_map>
#include <vector>

#include "engine/durable/syncer.h"
#include "engine/format/temporary_name.h"
#include "engine/os/directory.h"
#include "engine/os/file.h"
#include "engine/os/ownership.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Closes files on a thread of its own. The last close of a replaced file frees its blocks, which can take as
/// long as the save did, and nobody need wait for that. Thread-safe.
class Closer : Pinned {
 public:
  Closer() = default;
  ~Closer();

  /// With too many waiting, it closes the file itself.
  void close(File file);

 private:
  void run();

  Mutex mutex_;
  std::condition_variable changed_;
  std::vector<File> files_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::jthread thread_ GUARDED_BY(mutex_);
};

enum class Depth : std::uint8_t { kAll, kTopOnly };
/// Removes such files. Only for a directory whose lock is held.
void sweep_temporary_files(const Directory& root, const std::string& path, Depth depth = Depth::kAll);

/// Makes directories and files that outlast a power cut, and that are never seen with the wrong owner.
///
/// storh's scans throw at a directory that they may not enter, or that is renamed during the scan. So a new
/// directory is made under its final name, by a thread that acts as its owner.
class DurableTree : Pinned {
 public:
  explicit DurableTree(const Directory& root)
      : root_(root), is_local_(root.on_local_filesystem()), syncer_(root.os()) {}

  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] bool is_local() const { return is_local_; }
  [[nodiscard]] Closer& closer() { return closer_; }

  [[nodiscard]] Syncer& syncer() { return syncer_; }

  // Both make what is missing. `owner` is for the directories.
  Directory directory(const std::string& path, const Ownership& owner);
  File file(const std::string& path, int flags, const Ownership& owner, std::string_view first_bytes = {});

  /// For a directory that has been removed.
  void forget(const std::string& path);
  /// False if the name is taken.
  bool make_directory(const Directory& parent, const std::string& name, const Ownership& owner);

 private:
  void sync_entry_once(const File& entry, std::uint64_t inode, const Ownership& owner);

  const Directory& root_;
  bool is_local_;
  Closer closer_;
  Syncer syncer_;
  Mutex mutex_;
  /// What exists may have been made by someone who did not sync it, so each path is synced once.
  std::unordered_map<std::string, std::uint64_t> synced_inodes_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
