#pragma once

#include <sys/types.h>

#include <optional>

#include "engine/util/log.h"
#include "engine/util/unique_fd.h"
#include "fusefs/kernel/guard.h"
#include "fusefs/vfs/kernel_cache.h"

namespace storhfs {

/// Sends invalidations to the kernel.
///
/// A thread that is dropping an entry waits, unkillably, for a directory lock, whose holder may be waiting
/// for our reply. If the daemon is killed just then, that thread would keep all our descriptors open: the
/// mount would hang, and storh's lock would stay taken. So these threads have a descriptor table of their
/// own, with nothing but a clone of the device, and the Guard answers what is left waiting.
class Notifier final : public KernelCache {
 public:
  /// Call it once the device is mounted and before any thread starts.
  void connect(int device, Log& log);
  /// Lets list_directory() work. It needs a worker besides the one that waits for it.
  void allow_listing(std::string mount_point) { mount_point_ = std::move(mount_point); }
  /// Call it once the threads have ended, or the device stays open.
  void disconnect();

  void drop_attributes(NodeId node) override;
  void store_pages(NodeId node, std::string_view bytes) override;
  void prepare_thread() override;
  void drop_entry(NodeId directory, std::string_view name) override;
  void drop_pages(NodeId node) override;
  void list_directory(const std::string& path, Cookie after,
                      FunctionRef<bool(std::string_view name)> goes_on) override;

 private:
  UniqueFd device_;
  std::optional<Guard> guard_;
  std::optional<std::string> mount_point_;
};

}  // namespace storhfs
