#include "fusefs/vfs/generated_file.h"

#include "fusefs/vfs/content_handle.h"

namespace storhfs {

std::unique_ptr<Handle> GeneratedFile::open(const Caller& /*caller*/, int flags) {
  if (opens_for_writing(flags)) throw Error(EPERM, "this file can only be read");
  return std::make_unique<ContentHandle>(id(), content_);
}

bool GeneratedFile::take_over(Node& fresh) {
  const auto* other = dynamic_cast<const GeneratedFile*>(&fresh);
  return other != nullptr && other->content_->stat().same_version(content_->stat()) &&
         (content_->stays_on_disk() || has_bytes(content_, other->content_->read_all()));
}

Entry uncached_entry(NodeTable& nodes, const std::shared_ptr<Node>& node) {
  const Attributes attributes = node->attributes();
  return {.node = nodes.remember(node), .attributes = attributes};
}

Entry lasting_entry(NodeTable& nodes, const std::shared_ptr<Node>& node) {
  Entry entry = uncached_entry(nodes, node);
  entry.valid_for = kUntilInvalidated;
  return entry;
}

FileStat made_up_stat(const Os& os, mode_t mode) {
  const WallTime now = os.wall_time();
  return {.atime = now,
          .mtime = now,
          .ctime = now,
          .uid = ::geteuid(),
          .gid = ::getegid(),
          .mode = static_cast<std::uint16_t>(mode)};
}

}  // namespace storhfs
