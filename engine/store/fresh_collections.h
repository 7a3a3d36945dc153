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
  void begin(const std::string& path);
  /// After any write to the collection.
  void wrote(const std::string& path);
  /// It has a description now, and keeps its engine.
  void described(const std::string& path, pid_t describer);

  [[nodiscard]] bool has(const std::string& path);
  /// The thread that has described it; empty if none has, or if it is not fresh.
  [[nodiscard]] std::optional<pid_t> describer_of(const std::string& path);
  /// Whether it is fresh, and holds documents only because a record came first.
  [[nodiscard]] bool awaits_description(const std::string& path);

 private:
  struct Made {
    Instant at;
    std::optional<pid_t> describer;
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
