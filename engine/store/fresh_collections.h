#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/os/directory.h"
#include "engine/os/process.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// The collections that this process has made within the last day, and to which storh has not written. A tool
/// that copies a tree may give such a collection its description and its owner after its records.
/// Thread-safe.
class FreshCollections : Pinned {
 public:
  explicit FreshCollections(const Directory& root) : root_(root) {}

  /// Before the write that makes a collection of the plain directory at `path`.
  void begin(const std::string& path, pid_t maker);
  /// After any write to the collection.
  void wrote(const std::string& path);
  /// It has a description now, and keeps its engine.
  void described(const std::string& path);

  /// The thread that has made it; empty unless it is fresh.
  [[nodiscard]] std::optional<pid_t> maker_of(const std::string& path);
  /// Whether it is fresh, and holds documents only because a record came first.
  [[nodiscard]] bool awaits_description(const std::string& path);

  // A collection's first record brings a `.collection.json`, and a queue's description brings its states. A
  // process that copies a tree goes on to create these exclusively, and the kernel lets that through only if
  // its lookup finds nothing. So the process that began a collection with an exclusive create does not find
  // such a name until someone has made it.

  /// A thread creates a file with O_EXCL, whose save may make a collection at `path`.
  void expect_copy(const std::string& path, pid_t thread);
  /// After a mkdir through the mount.
  void made_directory(const std::string& path);
  /// Whether the thread's lookup of `name`, in the collection at `path`, is to find nothing.
  [[nodiscard]] bool is_left_to_make(const std::string& path, std::string_view name, pid_t thread);

 private:
  enum class EngineChoice : std::uint8_t { kOpen, kMade };
  struct Made {
    Instant at;
    pid_t maker = 0;
    EngineChoice choice = EngineChoice::kOpen;
    /// Of the directory in which each of storh's writers leaves a marker while it runs.
    std::optional<WallTime> writers_mtime;
  };

  [[nodiscard]] std::optional<WallTime> writers_mtime(const std::string& path) const;
  [[nodiscard]] const Made* find_fresh(const std::string& path) REQUIRES(mutex_);

  const Directory& root_;
  Mutex mutex_;
  std::map<std::string, Made> made_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
  /// The paths that each has yet to make.
  std::map<ProcessId, std::set<std::string>> copiers_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
