#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/os/caller.h"
#include "engine/util/function_ref.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"
#include "fusefs/vfs/types.h"
#include "fusefs/vfs/user_budget.h"

namespace storhfs {

class ContentHandle;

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

/// What the open of a directory tells of its reader.
enum class Lister : std::uint8_t {
  kUnknown,
  /// It follows no symlink, as a program does that walks a tree. Most of those look at every file.
  kWalker,
};

/// What the kernel may keep of what it reads through a handle.
enum class Caching : std::uint8_t { kDirect, kUntilReopened, kKept };

/// The one ioctl that the mount knows. It carries a message each way, of the largest size that all machines
/// allow.
inline constexpr std::size_t kExchangeSize = 8191;
inline constexpr unsigned kExchangeIoctl = _IOC(_IOC_READ | _IOC_WRITE, 0xb5, 0x73, kExchangeSize);

/// An open file or directory.
class Handle : Pinned {
 public:
  Handle() = default;
  virtual ~Handle() = default;

  virtual std::string read(std::uint64_t offset, std::uint64_t size);
  /// For the kernel's cache, whose readers stop at the size that the kernel knows.
  virtual std::string read_pages(std::uint64_t offset, std::uint64_t size) { return read(offset, size); }
  virtual void write(const Caller& caller, std::uint64_t offset, std::string_view bytes);
  /// For ftruncate. Returns false to leave it to the node.
  virtual bool truncate(std::uint64_t /*size*/) { return false; }
  /// At each close of a descriptor; more writes may follow.
  virtual void flush(const Caller& /*caller*/, LockOwner /*closer*/) {}
  /// Before an exclusive advisory lock is given up: the next holder must find what was written.
  virtual void before_unlock(const Caller& /*caller*/) {}
  /// After an advisory lock is taken: the holder must find what the last one wrote.
  virtual void after_lock(const Caller& /*caller*/) {}
  virtual void sync(const Caller& /*caller*/) {}
  /// After a write with O_SYNC. More writes may follow.
  virtual void sync_written(const Caller& caller) { sync(caller); }
  virtual void list(Cookie after, EntrySink& sink);
  /// Answers a message of one of our own commands.
  virtual std::string exchange(const Caller& caller, std::string_view message);
  /// After the reply to an open or to list(), while the caller is busy with that.
  virtual void work_ahead() {}

  [[nodiscard]] virtual Caching caching() const { return Caching::kDirect; }
  /// What its opener is charged for as long as it is open.
  [[nodiscard]] virtual Resources footprint() { return {.descriptors = 1}; }

 private:
  friend class Filesystem;
  UserBudget::Charge charge_;
};

struct Created {
  Entry entry;
  std::unique_ptr<Handle> handle;
};

inline bool opens_for_writing(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0; }

inline unsigned rights_to_open(int flags) {
  return ((flags & O_ACCMODE) != O_WRONLY ? R_OK : 0) | (opens_for_writing(flags) ? W_OK : 0);
}

/// A file or directory of the mount. What a kind of node does not override is refused.
class Node : public std::enable_shared_from_this<Node>, Pinned {
 public:
  Node() = default;
  virtual ~Node() = default;

  /// kNone while the kernel does not know this node.
  [[nodiscard]] NodeId id() const { return id_; }

  virtual Attributes attributes() = 0;
  /// The same, when the kernel asks for nothing else.
  virtual Attributes attributes_for(const Caller& /*caller*/) { return attributes(); }
  virtual Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                                    std::optional<std::uint64_t> size);
  /// Files with the same one share their advisory locks.
  virtual std::uint64_t inode_for_locks() { return attributes().stat.inode; }
  /// Empty if the mode says it all.
  virtual Acl acl(AclKind /*kind*/) { return {}; }
  virtual std::unique_ptr<Handle> open(const Caller& caller, int flags);
  virtual std::string read_unopened(const Caller& caller, std::uint64_t offset, std::uint64_t size);
  /// Has a reader of this node go on with the current version, if no other reader would see the change.
  virtual void renew(const Caller& /*caller*/, ContentHandle& /*reader*/) {}
  virtual std::string read_symlink();
  virtual void sync(const Caller& /*caller*/) {}

  virtual std::optional<Entry> lookup(const Caller& caller, std::string_view name);
  virtual std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister);
  virtual Created create(const Caller& caller, std::string_view name, NewMode mode, int flags);
  virtual Entry make_directory(const Caller& caller, std::string_view name, mode_t mode);
  /// An empty file that nobody has open, a FIFO or a socket, as `mode` says.
  virtual Entry make_file(const Caller& caller, std::string_view name, mode_t mode);
  virtual Entry make_symlink(const Caller& caller, std::string_view name, const std::string& target);
  virtual Entry link(const Caller& caller, Node& source, std::string_view name);
  virtual void remove_file(const Caller& caller, std::string_view name);
  virtual void remove_directory(const Caller& caller, std::string_view name);
  virtual void rename(const Caller& caller, std::string_view name, Node& new_parent,
                      std::string_view new_name, bool may_replace);
  /// Takes the place of `fresh`, which a lookup of the same path has just made, if nobody can tell the
  /// difference.
  [[nodiscard]] virtual bool take_over(Node& /*fresh*/) { return false; }
  /// Throws EEXIST if a name is in use although a lookup does not find it.
  virtual void require_free(const Caller& /*caller*/, std::string_view /*name*/) {}
  /// The node for a record that this directory put in the table. It lives for one request.
  virtual std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version);
  /// The name that such a record has here.
  [[nodiscard]] virtual std::string record_name(const RecordId& id) const { return id.file_name(); }
  /// Before the attributes of such a record are given. See NodeDemand.
  virtual void prefetch(const Caller& /*reader*/) {}

 private:
  friend class NodeTable;
  std::atomic<NodeId> id_ = NodeId::kNone;
};

/// The nodes under a directory that are alive, so that a name keeps leading to the same one.
class Children {
 public:
  std::shared_ptr<Node> find_or_make(std::string_view name, FunctionRef<std::shared_ptr<Node>()> make) {
    const Lock lock(mutex_);
    if (const auto found = nodes_.find(name); found != nodes_.end()) {
      if (auto node = found->second.lock()) return node;
    }
    sweeper_.sweep_expired(nodes_);
    auto node = make();
    nodes_.insert_or_assign(std::string(name), node);
    return node;
  }

  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Node> find(std::string_view name) {
    const Lock lock(mutex_);
    const auto found = nodes_.find(name);
    return found != nodes_.end() ? found->second.lock() : nullptr;
  }

  void forget(const std::string& name) {
    const Lock lock(mutex_);
    nodes_.erase(name);
  }

  [[nodiscard]] std::vector<std::string> names() {
    std::vector<std::string> alive;
    const Lock lock(mutex_);
    for (const auto& [name, node] : nodes_) {
      if (!node.expired()) alive.push_back(name);
    }
    return alive;
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<Node>, std::less<>> nodes_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
