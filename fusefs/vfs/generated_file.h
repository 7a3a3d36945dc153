#pragma once

#include "engine/os/content.h"
#include "fusefs/vfs/node_table.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// A file with the content that it had when it was looked up. Other content gets another node, so that size
/// and bytes always agree.
class GeneratedFile : public Node {
 public:
  GeneratedFile(Identity identity, ContentPtr content)
      : stat_(identity.applied_to(content->stat())), content_(std::move(content)) {}

  Attributes attributes() override { return {stat_, kUntilInvalidated}; }
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  bool take_over(Node& fresh) override;

 private:
  FileStat stat_;
  ContentPtr content_;
};

/// An entry that the kernel must ask for again at each use.
Entry uncached_entry(NodeTable& nodes, const std::shared_ptr<Node>& node);

/// One that it may keep.
Entry lasting_entry(NodeTable& nodes, const std::shared_ptr<Node>& node);
/// For what has no backing file: ours, and new.
FileStat made_up_stat(const Os& os, mode_t mode);

}  // namespace storhfs
