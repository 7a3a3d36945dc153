#include "fusefs/core/node.h"

#include <cerrno>

#include "engine/base/error.h"

namespace storhfs {
namespace {

Error not_a_directory() { return {ENOTDIR, "not a directory"}; }

}  // namespace

std::string Handle::read(std::uint64_t /*offset*/, std::uint64_t /*size*/) {
  throw Error(EBADF, "not open for reading");
}

void Handle::list(Cookie /*after*/, EntrySink& /*sink*/) { throw not_a_directory(); }

std::unique_ptr<Handle> Node::open(const Caller& /*caller*/, int /*flags*/) {
  throw Error(EISDIR, "not a file");
}

std::optional<Entry> Node::lookup(const Caller& /*caller*/, std::string_view /*name*/) {
  throw not_a_directory();
}

std::unique_ptr<Handle> Node::open_directory(const Caller& /*caller*/) { throw not_a_directory(); }

std::shared_ptr<Node> Node::record_node(NodeId /*node*/, const RecordVersion& /*version*/) {
  throw not_a_directory();
}

}  // namespace storhfs
