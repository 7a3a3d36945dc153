#pragma once

#include "fusefs/commands/task_node.h"
#include "fusefs/control/control_directory.h"
#include "fusefs/control/status.h"
#include "fusefs/past/versions_directory.h"
#include "fusefs/tree/volume.h"
#include "fusefs/vfs/filesystem.h"
#include "fusefs/views/export_file.h"
#include "fusefs/views/visits.h"

namespace storhfs {

struct FilesystemOptions {
  CacheOptions cache;
  std::optional<Duration> cache_ttl;
  std::size_t view_cache_bytes = std::size_t{64} << 20U;
  bool zero_open = false;
  bool allow_other = false;
  MountAccess access = MountAccess::kReadWrite;
  Presentation presentation;
  WriteOptions write;
};

/// Owns the parts of one mount, and hands each the others that it needs. No part knows this class.
class MountedStore : Pinned {
 public:
  MountedStore(Store& store, KernelCache& kernel, const RequestCounts& requests,
               const FilesystemOptions& options);
  ~MountedStore();

  [[nodiscard]] Filesystem& filesystem() { return filesystem_; }
  [[nodiscard]] const Volume& volume() const { return *volume_; }

  /// Starts the background threads. Tests go without, and drive the watcher and the scheduler themselves.
  void start();
  /// Ends them. Requests must still be answered meanwhile.
  void stop();
  /// Calls `serve`, which answers requests. However that ends, it then carries out what is pending, for as
  /// long as the application keeps its lock.
  void run(FunctionRef<void()> serve);

 private:
  ReservedNames reserved_names();
  std::vector<ControlFile> control_files();
  std::vector<ControlNode> command_nodes(DirectoryNode& top);
  void finish();

  Store& store_;
  const RequestCounts& requests_;
  const FilesystemOptions options_;
  UserBudget budget_{UserBudget::usual_limits()};
  AskedSizes asked_sizes_;
  ListedViews listed_views_;
  Scheduler scheduler_;
  Scheduler write_scheduler_;  // Its tasks wait for the disk, and must not hold up the other's.
  MetadataCache metadata_;
  FieldBudget view_cache_;
  Findings mistakes_;
  ViewServices view_services_;
  KernelState kernel_;
  ReadAhead read_ahead_;
  LockWaitLog lock_wait_log_;
  WaitingRoom waiting_room_;
  LockRetries lock_retries_;
  Saves saves_;
  LastVersions last_versions_;
  TaskNode::Offer offer_;
  ReservedNames reserved_names_;
  std::shared_ptr<const Volume> volume_;
  Filesystem filesystem_;
};

}  // namespace storhfs
