#pragma once

#include "fusefs/vfs/generated_file.h"

namespace storhfs {

/// Lets a file that each lookup makes anew keep its node where it can. An overlay mount holds on to the first
/// node that it gets, and fails with ESTALE once a lookup gives another. Thread-safe.
class SteadyNodes : Pinned {
 public:
  /// Without `sees_opens`, no node can tell whether it is being read.
  SteadyNodes(NodeTable& nodes, bool sees_opens) : nodes_(nodes), sees_opens_(sees_opens) {}

  /// As uncached_entry().
  Entry entry_of(const std::shared_ptr<Node>& fresh) {
    if (!sees_opens_) return uncached_entry(nodes_, fresh);
    const std::string path = std::to_string(fresh->attributes().stat.inode);
    auto node = last_.find_or_make(path, [&] { return fresh; });
    if (node != fresh && !node->take_over(*fresh)) {
      last_.forget(path);
      last_.find_or_make(path, [&] { return fresh; });
      node = fresh;
    }
    return uncached_entry(nodes_, node);
  }

 private:
  NodeTable& nodes_;
  bool sees_opens_;
  Children last_;
};

}  // namespace storhfs
