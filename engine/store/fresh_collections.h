#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/os/directory.h"
#include "engine/util/mutex.h"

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
};

}  // namespace storhfs
