#pragma once

#include <sys/types.h>

#include "engine/util/pinned.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

/// A small process that sleeps until the daemon dies. It then fails the requests that are left waiting, so
/// that the Notifier's threads can get their locks and die too, and the kernel can close the connection.
class Guard : Pinned {
 public:
  /// Not "storhfs", so that killing the daemon by name leaves it to do its job.
  static constexpr const char* kProcessName = "fuse-guard";

  /// Runs this program again under kProcessName. Call it before any thread starts.
  explicit Guard(int device);
  ~Guard();

  /// The guard stays until every copy of this descriptor is closed.
  [[nodiscard]] int notifier_token() const { return notifier_token_.get(); }

  /// The guard's main(). The device and the two tokens are its standard streams.
  static int run();

 private:
  UniqueFd daemon_token_;
  UniqueFd notifier_token_;
  pid_t process_ = -1;
};

}  // namespace storhfs
