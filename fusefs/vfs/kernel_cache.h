#pragma once

#include <string_view>

#include "engine/util/pinned.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// The way to take back what the kernel has cached.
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
};

}  // namespace storhfs
