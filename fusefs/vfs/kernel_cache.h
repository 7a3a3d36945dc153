#pragma once

#include <string>
#include <string_view>

#include "engine/util/function_ref.h"
#include "engine/util/pinned.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// The ways to fill the kernel's caches, and to take back what they hold.
class KernelCache : Pinned {
 public:
  KernelCache() = default;
  virtual ~KernelCache() = default;

  /// Never waits, so any thread may call it.
  virtual void drop_attributes(NodeId node) = 0;
  /// Fills a file's pages. It waits for any read of them that is under way.
  virtual void store_pages(NodeId /*node*/, std::string_view /*bytes*/) {}

  // These wait for locks that the kernel holds during our requests. Only the invalidation queue calls them,
  // on threads that have called prepare_thread().
  virtual void prepare_thread() {}
  virtual void drop_entry(NodeId directory, std::string_view name) = 0;
  virtual void drop_pages(NodeId node) = 0;

  /// Has the kernel list a directory, by its path in the mount, for as long as `goes_on` says so. It may do
  /// nothing. Call it on a thread that then ends.
  virtual void list_directory(const std::string& /*path*/, Cookie /*after*/,
                              FunctionRef<bool(std::string_view name)> /*goes_on*/) {}
};

}  // namespace storhfs
