#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fusefs/kernel/library_log.h"
#include "fusefs/kernel/notifier.h"
#include "fusefs/kernel/operations.h"
#include "fusefs/vfs/request_counts.h"

struct fuse_session;

namespace storhfs {

struct SessionOptions {
  /// For libfuse and the kernel, such as "allow_other" or "fsname=x". A later one overrides an earlier.
  std::vector<std::string> mount_flags;
  std::size_t most_threads = 128;
  bool debug = false;
  AclChecks acl_checks = AclChecks::kOurs;
};

/// A mount, from mounting to unmounting.
class Session : Pinned {
 public:
  /// Mounts. From here on SIGINT, SIGTERM and SIGHUP wait for serve().
  Session(Filesystem& filesystem, RequestCounts& counts, Notifier& notifier, const std::string& mount_point,
          SessionOptions options);
  ~Session();

  /// Answers requests until an unmount or a signal. `on_ready` runs once the kernel has connected, and
  /// `on_stop` at the end, while requests are still being answered.
  void serve(FunctionRef<void()> on_ready, FunctionRef<void()> on_stop);

  static std::string library_version();

 private:
  Notifier& notifier_;
  SessionOptions options_;
  LibraryLog library_log_;
  UniqueFd signals_;
  Server server_;
  std::unique_ptr<fuse_session, void (*)(fuse_session*)> session_;
};

}  // namespace storhfs
