#include "fusefs/tree/subdirectories.h"

#include <fmt/format.h>

#include "engine/durable/collection_lock.h"
#include "engine/durable/last_rights.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/os/access.h"
#include "engine/os/accounts.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// A state lasts as long as its collection, but `rm -r` must get past it.
void require_empty_state(const Caller& caller, DirectoryNode& parent, const std::string& name) {
  const auto state = parent.watched().open_subdirectory(name);
  const auto saves = parent.volume().writable().of(state->path());
  parent.volume().writable().lock_retries().run(
      caller, parent.id(),
      [&](const Caller& waiter, LockRetries::Seen& /*seen*/) { saves->flusher.flush_all(waiter); });
  const auto jobs = state->collection();
  if (jobs && jobs->ids().size() > 0) throw Error(ENOTEMPTY, state->path() + " has jobs");
  parent.children().forget(name);
}

void dissolve_if_empty(const Caller& caller, const Volume& volume, const std::string& path) {
  const Directory& root = volume.store.root();
  const Occupants occupants = Occupants::of(root, path);
  const auto engine = occupants.shown();
  for (const std::string_view state :
       engine ? layout_of(*engine).states : std::span<const std::string_view>()) {
    if (!volume.writable().scratch().list(ScratchSpace::top_of(join_path(path, state))).empty())
      throw Error(ENOTEMPTY, path + " has scratch files");
    volume.writable().of(join_path(path, state))->flusher.flush_all(caller);
  }
  for (const std::string& entry : root.names(path)) {
    if (is_temporary_name(entry) || (engine && (entry == layout::kPrivate || occupants.own(entry)))) continue;
    throw Error(ENOTEMPTY, fmt::format("{} has {}", path, entry));
  }
  if (!engine) return;
  require_access(caller, root, path, W_OK | X_OK);
  const auto saves = volume.writable().of(path);
  saves->flusher.flush_all(caller);
  try {
    volume.writable().authors().operations.run(
        caller, {OperationTracker::Change::Kind::kRemoval, path},
        [&](const OperationPtr& operation) { saves->writer.dissolve(caller, {operation}); });
  } catch (const Error& error) {
    if (error.code() == EBUSY || dynamic_cast<const HistoryUnwritable*>(&error) != nullptr)
      saves->pipeline.refuse(std::nullopt, {}, error);  // rmdir cannot say why.
    throw;
  }
}

}  // namespace

Ownership owned_by_maker(const Ownership& like_parent, uid_t maker, bool has_chosen) {
  Ownership makers = like_parent;
  makers.uid = maker;
  // A user with no account here, as from a container, is taken to be in the group of their own number.
  const Groups groups = groups_of_account(like_parent.uid);
  const Caller application(like_parent.uid, groups ? groups->front() : like_parent.uid, 0,
                           groups.value_or(std::vector<gid_t>()));
  const bool is_harmless = ::geteuid() == 0 && has_access(application, makers, R_OK | W_OK | X_OK);
  return maker != 0 && (has_chosen || is_harmless) ? makers : like_parent;
}

void make_store_directory(const Caller& caller, Store& store, const std::string& path,
                          const Ownership& owner) {
  const std::string parent(parent_path(path));
  const std::string name(base_name(path));
  require_access(caller, store.root(), parent, W_OK | X_OK);
  const Directory directory = store.root().open_directory(parent, O_RDONLY);
  if (directory.stat_of(name) || !store.tree().make_directory(directory, name, owner)) {
    throw Error(EEXIST, "the store has something named " + name + " that the mount does not show");
  }
}

void make_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name, mode_t mode) {
  if (parent.watched().is_state()) throw Error(EPERM, "a queue's states hold only jobs");
  const std::string path = join_path(parent.watched().path(), name);
  // Like its parent, so that the application can use it whatever our umask, unless it is meant to be private.
  Ownership owner = collection_ownership(parent.store().root(), parent.watched().path());
  const bool is_private = (mode & (S_IRWXG | S_IRWXO)) == 0;
  if (is_private) owner.mode &= S_ISGID | S_IRWXU;
  make_store_directory(caller, parent.store(), path, owned_by_maker(owner, caller.uid(), is_private));
  // A queue's description may have come meanwhile, and its states are not on disk.
  if (const auto site = find_site(parent.store().root(), path); site && !site->state.empty())
    parent.store().root().open_directory(site->collection).remove_directory(name);
  parent.watched().catch_up();
}

void remove_subdirectory(const Caller& caller, DirectoryNode& parent, const std::string& name) {
  const Volume& volume = parent.volume();
  const Directory& root = volume.store.root();
  const std::string path = join_path(parent.watched().path(), name);
  require_access(caller, root, parent.watched().path(), W_OK | X_OK);
  const std::string scratch = ScratchSpace::top_of(path);
  if (!volume.writable().scratch().list(scratch).empty()) throw Error(ENOTEMPTY, path + " has scratch files");

  if (const auto site = find_site(root, path); site && !site->state.empty()) {
    require_empty_state(caller, parent, name);
    return;
  }
  volume.writable().lock_retries().run(
      caller, parent.id(),
      [&](const Caller& waiter, LockRetries::Seen& /*seen*/) { dissolve_if_empty(waiter, volume, path); });
  keep_last_rights(volume.store.tree(), std::array{path});
  sweep_temporary_files(root, path);
  const Directory directory = root.open_directory(parent.watched().path(), O_RDONLY);
  directory.remove_directory(name);
  directory.sync();
  volume.store.tree().forget(path);
  if (volume.writable().scratch().stat(scratch))
    volume.writable().scratch().spot(scratch).directory.remove_tree(std::string(base_name(scratch)));
  parent.children().forget(name);  // The kernel may keep the dead inode, and must not get its node again.
  parent.watched().catch_up();
}

}  // namespace storhfs
