#pragma once

#include "engine/base/directory.h"
#include "engine/base/log.h"
#include "engine/watch/watcher.h"
#include "engine/workspace.h"

namespace storhfs {

/// A storh root and the watcher over it. Everything below is reached by a path from the root, as the
/// application reaches it, so a directory that is swapped for another is followed.
class Store : Pinned {
 public:
  /// `path` is absolute and has no symlinks.
  Store(Os& os, Log& log, std::string path, const WatchOptions& watch);
  ~Store() { watcher_.stop(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Os& os() const { return root_.os(); }
  [[nodiscard]] Log& log() const { return log_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] DurableTree& tree() { return workspace_.tree(); }
  [[nodiscard]] Watcher& watcher() { return watcher_; }

 private:
  void follow_replaced_root(std::span<const WatchEvent> events);

  Log& log_;
  std::string path_;
  Directory root_;
  Workspace workspace_{root_};
  Directory above_root_;
  Watcher watcher_;
  std::shared_ptr<WatchSet> root_watch_;
};

}  // namespace storhfs
