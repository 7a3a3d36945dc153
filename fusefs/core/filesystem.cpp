#include "fusefs/core/filesystem.h"

#include <climits>

namespace storhfs {
namespace {

std::string_view checked_name(std::string_view name) {
  if (name.size() > NAME_MAX) throw Error(ENAMETOOLONG, "a name is longer than 255 bytes");
  return name;
}

}  // namespace

Filesystem::Filesystem(Context& context, std::shared_ptr<Node> root) : context_(context) {
  context_.nodes.set_root(std::move(root));
}

std::shared_ptr<Node> Filesystem::resolve(NodeId node) {
  auto target = context_.nodes.find(node);
  const auto* version = std::get_if<RecordVersion>(&target);
  if (version == nullptr) return std::get<std::shared_ptr<Node>>(std::move(target));
  return std::get<std::shared_ptr<Node>>(context_.nodes.find(version->parent))->record_node(node, *version);
}

Opened Filesystem::keep(std::unique_ptr<Handle> handle) {
  const bool keeps_cache = handle->keeps_cache();
  return {context_.handles.add(std::move(handle)), keeps_cache};
}

std::optional<Entry> Filesystem::lookup(const Caller& caller, NodeId directory, std::string_view name) {
  return resolve(directory)->lookup(caller, checked_name(name));
}

struct statvfs Filesystem::usage() { return context_.store.root().filesystem_usage(); }

Opened Filesystem::open(const Caller& caller, NodeId node, int flags) {
  return keep(resolve(node)->open(caller, flags));
}

std::string Filesystem::read(HandleId handle, std::uint64_t offset, std::uint64_t size) {
  return context_.handles.find(handle)->read(offset, size);
}

Opened Filesystem::open_directory(const Caller& caller, NodeId node) {
  return keep(resolve(node)->open_directory(caller));
}

}  // namespace storhfs
