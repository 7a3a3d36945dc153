#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/caller.h"
#include "fusefs/core/types.h"

namespace storhfs {

/// Takes the entries of one reply to a listing.
class EntrySink : Pinned {
 public:
  EntrySink() = default;
  virtual ~EntrySink() = default;

  [[nodiscard]] virtual bool wants_nodes() const = 0;
  [[nodiscard]] virtual bool has_room_for(std::string_view name) const = 0;
  /// Without a node, only the type and inode in `entry` matter.
  virtual void add(const std::string& name, const Entry& entry, Cookie next) = 0;
};

/// An open file or directory.
class Handle : Pinned {
 public:
  Handle() = default;
  virtual ~Handle() = default;

  virtual std::string read(std::uint64_t offset, std::uint64_t size);
  virtual void list(Cookie after, EntrySink& sink);

  /// Whether the kernel may go on using the pages that it has of this node.
  [[nodiscard]] virtual bool keeps_cache() const { return false; }
};

/// A file or directory of the mount. What a kind of node does not override is refused.
class Node : public std::enable_shared_from_this<Node>, Pinned {
 public:
  Node() = default;
  virtual ~Node() = default;

  /// kNone while the kernel does not know this node.
  [[nodiscard]] NodeId id() const { return id_; }

  virtual Attributes attributes() = 0;
  virtual std::unique_ptr<Handle> open(const Caller& caller, int flags);

  virtual std::optional<Entry> lookup(const Caller& caller, std::string_view name);
  virtual std::unique_ptr<Handle> open_directory(const Caller& caller);
  /// The node for a record that this directory put in the table. It lives for one request.
  virtual std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version);

 private:
  friend class NodeTable;
  std::atomic<NodeId> id_ = NodeId::kNone;
};

}  // namespace storhfs
