#pragma once

#include "engine/collection/collection.h"
#include "engine/format/catalog.h"
#include "engine/os/directory.h"
#include "engine/store/workspace.h"
#include "engine/util/log.h"
#include "engine/watch/watcher.h"

namespace storhfs {

/// A storh root and the watcher over it. Everything below is reached by a path from the root, as the
/// application reaches it, so a directory that is swapped for another is followed.
class Store : Pinned {
 public:
  /// `path` is absolute and has no symlinks.
  Store(Os& os, Log& log, std::string path, const WatchOptions& watch);
  /// A snapshot of `origin`, at `below` its root. Nothing in it is watched.
  Store(const Store& origin, const std::string& below);
  ~Store() { watcher_.stop(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Os& os() const { return root_.os(); }
  [[nodiscard]] Log& log() const { return log_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] DurableTree& tree() { return workspace_.tree(); }
  [[nodiscard]] Watcher& watcher() { return watcher_; }

  /// False for a snapshot that was dropped.
  [[nodiscard]] bool is_present() const;
  /// False also for one that was renamed.
  [[nodiscard]] bool is_at_its_path() const;
  /// Throws EIO if it is not present, since it must not look empty to a backup.
  void require_present() const;

  /// What a snapshot left out. Empty for the live store, where finding that out takes a Catalog.
  [[nodiscard]] const std::vector<Omission>& omissions() const { return omissions_; }

  /// For reading. Changes reach it through `watches`.
  [[nodiscard]] std::shared_ptr<Collection> open(const Site& site, std::shared_ptr<WatchSet> watches);
  /// For one look, or for a snapshot.
  [[nodiscard]] std::shared_ptr<Collection> open_unwatched(const Site& site);

 private:
  void follow_replaced_root(std::span<const WatchEvent> events);

  Log& log_;
  const Store* origin_ = nullptr;
  std::string path_;
  Directory root_;
  Source source_{root_, log_, origin_ != nullptr ? &origin_->root_ : nullptr};
  Workspace workspace_{root_, origin_ != nullptr ? Liveness::kFrozen : Liveness::kLive};
  std::vector<Omission> omissions_;
  Directory above_root_;
  Watcher watcher_;
  std::shared_ptr<WatchSet> root_watch_;
};

}  // namespace storhfs
