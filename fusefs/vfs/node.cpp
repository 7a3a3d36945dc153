#include "fusefs/vfs/node.h"

#include <cerrno>

#include "engine/util/error.h"

namespace storhfs {
namespace {

Error not_a_directory() { return {ENOTDIR, "not a directory"}; }
Error cannot_change() { return {EPERM, "this belongs to the mount, and cannot be changed"}; }

}  // namespace

std::string Handle::read(std::uint64_t /*offset*/, std::uint64_t /*size*/) {
  throw Error(EBADF, "not open for reading");
}

void Handle::list(Cookie /*after*/, EntrySink& /*sink*/) { throw not_a_directory(); }

std::string Handle::exchange(const Caller& /*caller*/, std::string_view /*message*/) {
  throw Error(ENOTTY, "this file takes no commands");
}

std::unique_ptr<Handle> Node::open(const Caller& /*caller*/, int /*flags*/) {
  throw Error(EISDIR, "not a file");
}

std::optional<Entry> Node::lookup(const Caller& /*caller*/, std::string_view /*name*/) {
  throw not_a_directory();
}

std::unique_ptr<Handle> Node::open_directory(const Caller& /*caller*/, Lister /*lister*/) {
  throw not_a_directory();
}

std::shared_ptr<Node> Node::record_node(NodeId /*node*/, const RecordVersion& /*version*/) {
  throw not_a_directory();
}

void Handle::write(const Caller& /*caller*/, std::uint64_t /*offset*/, std::string_view /*bytes*/) {
  throw Error(EBADF, "not open for writing");
}

std::string Node::read_unopened(const Caller& caller, std::uint64_t offset, std::uint64_t size) {
  return open(caller, O_RDONLY)->read(offset, size);
}

std::string Node::read_symlink() { throw Error(EINVAL, "not a symlink"); }

Attributes Node::set_attributes(const Caller&, const AttributeChange&, std::optional<std::uint64_t>) {
  throw cannot_change();
}
Created Node::create(const Caller&, std::string_view, NewMode, int) { throw cannot_change(); }
Entry Node::make_directory(const Caller&, std::string_view, mode_t) { throw cannot_change(); }
Entry Node::make_file(const Caller&, std::string_view, mode_t) { throw cannot_change(); }
Entry Node::make_symlink(const Caller&, std::string_view, const std::string&) { throw cannot_change(); }
Entry Node::link(const Caller&, Node&, std::string_view) { throw cannot_change(); }
void Node::remove_file(const Caller&, std::string_view) { throw cannot_change(); }
void Node::remove_directory(const Caller&, std::string_view) { throw cannot_change(); }
void Node::rename(const Caller&, std::string_view, Node&, std::string_view, bool) { throw cannot_change(); }

}  // namespace storhfs
