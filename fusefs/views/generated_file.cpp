#include "fusefs/views/generated_file.h"

#include "fusefs/core/content_handle.h"

namespace storhfs {

std::unique_ptr<Handle> GeneratedFile::open(const Caller& /*caller*/, int flags) {
  if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0)
    throw Error(EPERM, "this file can only be read");
  if (failure_) std::rethrow_exception(failure_);
  return std::make_unique<ContentHandle>(id(), content_);
}

Entry uncached_entry(Context& context, const std::shared_ptr<Node>& node) {
  const Attributes attributes = node->attributes();
  return {.node = context.nodes.remember(node), .attributes = attributes};
}

}  // namespace storhfs
