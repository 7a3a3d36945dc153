#pragma once

#include <array>
#include <atomic>

#include "engine/collection/findings.h"
#include "engine/os/directory.h"
#include "engine/os/scheduler.h"
#include "fusefs/vfs/advisory_locks.h"
#include "fusefs/vfs/kernel_state.h"
#include "fusefs/vfs/lock_wait_log.h"
#include "fusefs/vfs/waiting_room.h"

namespace storhfs {

/// Keeps changes that come through an NFS export out. The NFS server tells neither who writes nor when a file
/// is complete, and a save depends on both. Thread-safe.
class NfsGate : Pinned {
 public:
  explicit NfsGate(Findings& mistakes) : mistakes_(mistakes) {}

  /// Throws EROFS for the NFS server, and says why in `.storhfs/errors`.
  void admit_change(const Caller& caller);

 private:
  Findings& mistakes_;
  /// Threads that were let in lately, so that /proc is not read at each request.
  std::array<std::atomic<pid_t>, 64> admitted_{};
};

struct Opened {
  HandleId handle;
  Caching caching;
};

/// The filesystem as plain calls, one for each request. Failures are thrown as Error. A call that must
/// wait throws LockBusy or NotYet, and can be made again.
class Filesystem : Pinned {
 public:
  /// With kUnseen the kernel reads files without opening them, as `zero_open` asks.
  enum class Opens : std::uint8_t { kSeen, kUnseen };

  Filesystem(const Directory& store, Log& log, Findings& mistakes, Scheduler& scheduler, KernelState& kernel,
             WaitingRoom& waiting, LockWaitLog& lock_wait_log, UserBudget& budget, Opens opens)
      : store_(store),
        log_(log),
        mistakes_(mistakes),
        scheduler_(scheduler),
        invalidations_(kernel.invalidations),
        nodes_(kernel.nodes),
        handles_(kernel.handles),
        contents_(kernel.contents),
        waiting_(waiting),
        lock_wait_log_(lock_wait_log),
        budget_(budget),
        opens_(opens) {}

  [[nodiscard]] WaitingRoom& waiting_room() const { return waiting_; }
  [[nodiscard]] LockWaitLog& lock_wait_log() const { return lock_wait_log_; }
  [[nodiscard]] Log& log() const { return log_; }
  /// Tells `.storhfs/errors` why a caller was denied what they may well have a right to.
  void report_unknown_groups(const Caller& caller);

  std::optional<Entry> lookup(const Caller& caller, NodeId directory, std::string_view name);
  void forget(NodeId node, std::uint64_t lookups);
  Attributes attributes(const Caller& caller, NodeId node);
  Attributes set_attributes(const Caller& caller, NodeId node, const AttributeChange& change,
                            std::optional<std::uint64_t> size, std::optional<HandleId> handle);
  /// fallocate(2), for the bytes up to `end`.
  void allocate(const Caller& caller, NodeId node, HandleId handle, int mode, std::uint64_t end);
  Acl acl(NodeId node, AclKind kind);
  /// An empty one removes it.
  void set_acl(const Caller& caller, NodeId node, AclKind kind, const Acl& acl);
  std::string read_symlink(NodeId node) { return resolve(node)->read_symlink(); }
  [[nodiscard]] struct statvfs usage() const;

  /// `send` replies. What is done after it cannot fail.
  void open(const Caller& caller, NodeId node, int flags, FunctionRef<void(const Opened&)> send);
  std::pair<Entry, Opened> create(const Caller& caller, NodeId directory, std::string_view name, NewMode mode,
                                  int flags);
  std::string read(HandleId handle, std::uint64_t offset, std::uint64_t size);
  std::string read_pages(HandleId handle, std::uint64_t offset, std::uint64_t size) {
    return handles_.find(handle)->read_pages(offset, size);
  }
  /// With `zero_open`, where the kernel reads files that it has not opened.
  std::string read_unopened(const Caller& caller, NodeId node, std::uint64_t offset, std::uint64_t size);
  [[nodiscard]] bool needs_opens() const { return opens_ == Opens::kSeen; }
  void write(const Caller& caller, HandleId handle, std::uint64_t offset, std::string_view bytes);
  void flush(const Caller& caller, NodeId node, HandleId handle, LockOwner closer);
  void sync_written(const Caller& caller, HandleId handle) { handles_.find(handle)->sync_written(caller); }
  void sync(const Caller& caller, NodeId node, HandleId handle);
  void release(HandleId handle);
  std::string exchange(const Caller& caller, HandleId handle, std::string_view message) {
    return handles_.find(handle)->exchange(caller, message);
  }

  enum class OnConflict : std::uint8_t { kFail, kWait };
  void lock(const Caller& caller, NodeId node, const AdvisoryLock& wanted, OnConflict on_conflict);
  [[nodiscard]] std::optional<AdvisoryLock> conflicting_lock(NodeId node, const AdvisoryLock& wanted) {
    return locks_.conflict(inode_of(node), wanted);
  }

  Opened open_directory(const Caller& caller, NodeId node, int flags);
  void list(HandleId handle, Cookie after, EntrySink& sink, FunctionRef<void()> send);

  Entry make_directory(const Caller& caller, NodeId directory, std::string_view name, mode_t mode);
  /// For mknod. `mode` has the type.
  Entry make_file(const Caller& caller, NodeId directory, std::string_view name, mode_t mode);
  Entry make_symlink(const Caller& caller, NodeId directory, std::string_view name,
                     const std::string& target);
  Entry link(const Caller& caller, NodeId source, NodeId directory, std::string_view name);
  void remove_file(const Caller& caller, NodeId directory, std::string_view name);
  void remove_directory(const Caller& caller, NodeId directory, std::string_view name);
  void rename(const Caller& caller, NodeId directory, std::string_view name, NodeId new_directory,
              std::string_view new_name, unsigned flags);

 private:
  std::shared_ptr<Node> resolve(NodeId node);
  std::shared_ptr<Node> resolve_to_change(const Caller& caller, NodeId node);
  AdvisoryLocks::Inode inode_of(NodeId node) { return resolve(node)->inode_for_locks(); }
  /// A writer pays beforehand, since its open changes something.
  UserBudget::Charge charge_to_open(const Caller& caller, int flags);
  Opened keep(std::shared_ptr<Handle> handle, UserBudget::Charge charge);
  void work_ahead(Handle& handle) const;

  const Directory& store_;
  Log& log_;
  Findings& mistakes_;
  Scheduler& scheduler_;
  InvalidationQueue& invalidations_;
  NodeTable& nodes_;
  HandleTable& handles_;
  ContentCache& contents_;
  WaitingRoom& waiting_;
  LockWaitLog& lock_wait_log_;
  UserBudget& budget_;
  Opens opens_;
  NfsGate nfs_gate_{mistakes_};
  AdvisoryLocks locks_{[this] { waiting_.look_again(); }};
  std::atomic<std::uint64_t> forgotten_ = 0;
};

}  // namespace storhfs
