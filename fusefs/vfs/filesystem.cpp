#include "fusefs/vfs/filesystem.h"

#include <fmt/format.h>

#include <climits>
#include <cstdio>

#include "engine/os/access.h"
#include "engine/os/allocator.h"
#include "engine/os/process.h"
#include "engine/util/scope_exit.h"
#include "fusefs/vfs/limits.h"

namespace storhfs {
namespace {

std::string_view checked_name(std::string_view name) {
  if (name.size() > NAME_MAX) throw Error(ENAMETOOLONG, "a name is longer than 255 bytes");
  return name;
}

}  // namespace

void NfsGate::admit_change(const Caller& caller) {
  std::atomic<pid_t>& admitted = admitted_[static_cast<std::size_t>(caller.thread()) % admitted_.size()];
  if (admitted == caller.thread()) return;
  if (is_nfs_server(caller.thread())) {
    const std::string reason =
        "a change that came over NFS was refused; export the mount read-only, and edit on the machine that "
        "has the mount";
    mistakes_.set("/nfs", "", {reason});
    throw Error(EROFS, reason);
  }
  admitted = caller.thread();
}

std::shared_ptr<Node> Filesystem::resolve(NodeId node) {
  auto target = nodes_.find(node);
  const auto* version = std::get_if<RecordVersion>(&target);
  if (version == nullptr) return std::get<std::shared_ptr<Node>>(std::move(target));
  return resolve(version->shown_in())->record_node(node, *version);
}

std::shared_ptr<Node> Filesystem::resolve_to_change(const Caller& caller, NodeId node) {
  nfs_gate_.admit_change(caller);
  return resolve(node);
}

void Filesystem::work_ahead(Handle& handle) const {
  try {
    handle.work_ahead();
  } catch (const std::exception& error) {
    log().write(LogLevel::kDebug, error.what());  // The next request meets it again.
  }
}

UserBudget::Charge Filesystem::charge_to_open(const Caller& caller, int flags) {
  return budget_.charge(caller.uid(),
                        opens_for_writing(flags) ? Resources{vfs_limits::kHandleBytes, 1} : Resources());
}

Opened Filesystem::keep(std::shared_ptr<Handle> handle, UserBudget::Charge charge) {
  Resources footprint = handle->footprint();
  footprint.memory += vfs_limits::kHandleBytes;
  charge.resize(footprint);
  handle->charge_ = std::move(charge);
  const Caching caching = handle->caching();
  return {handles_.add(std::move(handle)), caching};
}

std::optional<Entry> Filesystem::lookup(const Caller& caller, NodeId directory, std::string_view name) {
  return resolve(directory)->lookup(caller, checked_name(name));
}

struct statvfs Filesystem::usage() const { return store_.filesystem_usage(); }

void Filesystem::open(const Caller& caller, NodeId node, int flags, FunctionRef<void(const Opened&)> send) {
  std::shared_ptr<Handle> handle;
  Opened opened{};
  {
    UserBudget::Charge charge = charge_to_open(caller, flags);
    handles_.begin_open(node);
    const ScopeExit end([&] { handles_.end_open(node); });
    handle =
        (opens_for_writing(flags) ? resolve_to_change(caller, node) : resolve(node))->open(caller, flags);
    opened = keep(handle, std::move(charge));
  }
  send(opened);
  work_ahead(*handle);
}

std::string Filesystem::read(HandleId handle, std::uint64_t offset, std::uint64_t size) {
  return handles_.find(handle)->read(offset, size);
}

std::string Filesystem::read_unopened(const Caller& caller, NodeId node, std::uint64_t offset,
                                      std::uint64_t size) {
  return resolve(node)->read_unopened(caller, offset, size);
}

void Filesystem::list(HandleId handle, Cookie after, EntrySink& sink, FunctionRef<void()> send) {
  const auto listing = handles_.find(handle);
  listing->list(after, sink);
  send();
  work_ahead(*listing);
}

void Filesystem::forget(NodeId node, std::uint64_t lookups) {
  nodes_.forget(node, lookups);
  contents_.forget(node);
  if (++forgotten_ != vfs_limits::kWorthTrimming) return;
  scheduler_.after(vfs_limits::kTrimDelay, [this] {
    forgotten_ = 0;
    give_back_free_memory();
  });
}

Opened Filesystem::open_directory(const Caller& caller, NodeId node, int flags) {
  const Lister lister = (flags & O_NOFOLLOW) != 0 ? Lister::kWalker : Lister::kUnknown;
  return keep(resolve(node)->open_directory(caller, lister), charge_to_open(caller, O_RDONLY));
}

Attributes Filesystem::attributes(const Caller& caller, NodeId node) {
  const auto target = nodes_.find(node);
  if (const auto* version = std::get_if<RecordVersion>(&target))
    resolve(version->shown_in())->prefetch(caller);
  return resolve(node)->attributes_for(caller);
}

Attributes Filesystem::set_attributes(const Caller& caller, NodeId node, const AttributeChange& change,
                                      std::optional<std::uint64_t> size, std::optional<HandleId> handle) {
  if (size && handle && handles_.find(*handle)->truncate(*size)) size.reset();
  return resolve_to_change(caller, node)->set_attributes(caller, change, size);
}

void Filesystem::allocate(const Caller& caller, NodeId node, HandleId handle, int mode, std::uint64_t end) {
  if ((mode & ~FALLOC_FL_KEEP_SIZE) != 0) throw Error(EOPNOTSUPP, "a file has no holes");
  // A save writes a new file, so there is no room to set aside in this one.
  if (mode == 0 && resolve(node)->attributes().stat.size < end) set_attributes(caller, node, {}, end, handle);
}

std::pair<Entry, Opened> Filesystem::create(const Caller& caller, NodeId directory, std::string_view name,
                                            NewMode mode, int flags) {
  UserBudget::Charge charge = charge_to_open(caller, O_WRONLY);
  Created created = resolve_to_change(caller, directory)
                        ->create(caller, checked_name(name), {mode.asked & ALLPERMS, mode.umask}, flags);
  return {created.entry, keep(std::move(created.handle), std::move(charge))};
}

void Filesystem::write(const Caller& caller, HandleId handle, std::uint64_t offset, std::string_view bytes) {
  handles_.find(handle)->write(caller, offset, bytes);
}

void Filesystem::flush(const Caller& caller, NodeId node, HandleId handle, LockOwner closer) {
  // Any close releases the fcntl locks of its process, also if the save fails.
  const auto unlock = [&] {
    if (!locks_.empty())
      locks_.set(inode_of(node), {.family = AdvisoryLock::Family::kFcntl, .owner = closer});
  };
  try {
    handles_.find(handle)->flush(caller, closer);
  } catch (const Error&) {
    unlock();
    throw;
  }
  unlock();
}

void Filesystem::release(HandleId handle) {
  locks_.release(handle);
  handles_.take(handle);
}

void Filesystem::lock(const Caller& caller, NodeId node, const AdvisoryLock& wanted, OnConflict on_conflict) {
  const auto handle = handles_.find(wanted.handle);
  const AdvisoryLocks::Inode file = inode_of(node);
  try {
    if (locks_.would_open_up(file, wanted)) handle->before_unlock(caller);
  } catch (const Error&) {
    locks_.set(file, wanted);
    throw;
  }
  if (!locks_.set(file, wanted)) {
    if (on_conflict == OnConflict::kFail) throw Error(EAGAIN, "the file is locked");
    caller.stop_if_interrupted();
    throw NotYet([this, file, wanted] { return !locks_.conflict(file, wanted); });
  }
  if (wanted.type == AdvisoryLock::Type::kNone) return;
  try {
    handle->after_lock(caller);
    if (auto* reader = dynamic_cast<ContentHandle*>(handle.get())) resolve(node)->renew(caller, *reader);
  } catch (const Error&) {
    // The caller is told that it has no lock, and so will not release one.
    AdvisoryLock undo = wanted;
    undo.type = AdvisoryLock::Type::kNone;
    locks_.set(file, undo);
    throw;
  }
}

void Filesystem::sync(const Caller& caller, NodeId node, HandleId handle) {
  handles_.find(handle)->sync(caller);
  resolve(node)->sync(caller);
}

Entry Filesystem::make_directory(const Caller& caller, NodeId directory, std::string_view name, mode_t mode) {
  return resolve_to_change(caller, directory)->make_directory(caller, checked_name(name), mode & ALLPERMS);
}

Entry Filesystem::make_file(const Caller& caller, NodeId directory, std::string_view name, mode_t mode) {
  if (S_ISCHR(mode) || S_ISBLK(mode)) throw Error(EPERM, "a store holds no devices");
  return resolve_to_change(caller, directory)->make_file(caller, checked_name(name), mode);
}

Entry Filesystem::make_symlink(const Caller& caller, NodeId directory, std::string_view name,
                               const std::string& target) {
  return resolve_to_change(caller, directory)->make_symlink(caller, checked_name(name), target);
}

Entry Filesystem::link(const Caller& caller, NodeId source, NodeId directory, std::string_view name) {
  resolve(directory)->require_free(caller, name);
  return resolve_to_change(caller, directory)->link(caller, *resolve(source), checked_name(name));
}

void Filesystem::remove_file(const Caller& caller, NodeId directory, std::string_view name) {
  resolve_to_change(caller, directory)->remove_file(caller, name);
}

void Filesystem::remove_directory(const Caller& caller, NodeId directory, std::string_view name) {
  resolve_to_change(caller, directory)->remove_directory(caller, name);
}

void Filesystem::rename(const Caller& caller, NodeId directory, std::string_view name, NodeId new_directory,
                        std::string_view new_name, unsigned flags) {
  if ((flags & ~unsigned{RENAME_NOREPLACE}) != 0) throw Error(EINVAL, "names cannot be exchanged");
  if (flags != 0) resolve(new_directory)->require_free(caller, new_name);
  resolve_to_change(caller, directory)
      ->rename(caller, name, *resolve(new_directory), checked_name(new_name), flags == 0);
}

void Filesystem::report_unknown_groups(const Caller& caller) {
  mistakes_.set(fmt::format("/groups of {}", caller.uid()), "",
                {fmt::format("user {} was denied access: {}", caller.uid(), GroupsUnknown::kCause)});
}

Acl Filesystem::acl(NodeId node, AclKind kind) {
  const auto file = resolve(node);
  const FileStat stat = file->attributes().stat;
  if (kind == AclKind::kDefault) return stat.is_directory() ? file->acl(kind) : Acl();
  const Acl found = file->acl(kind);
  return found.empty() ? found : found.with_mode(stat.mode);
}

void Filesystem::set_acl(const Caller& caller, NodeId node, AclKind kind, const Acl& acl) {
  const auto file = resolve_to_change(caller, node);
  AttributeChange change;
  if (kind == AclKind::kDefault) {
    change.default_acl = acl;
  } else {
    const mode_t mode = file->attributes().stat.permissions();
    change.mode = acl.empty() ? mode : (mode & ~mode_t{ACCESSPERMS}) | acl.mode();
    change.acl = acl.is_extended() ? acl : Acl();
  }
  file->set_attributes(caller, change, std::nullopt);
  invalidations_.drop_attributes(node);
}

}  // namespace storhfs
