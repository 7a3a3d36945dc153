#include "fusefs/control/snapshots_directory.h"

#include <fmt/format.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/limits.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

std::string path_for_copying(std::string_view snapshot) {
  return fmt::format(".snapshots/{}{}", snapshot == kExecSnapshot ? "" : ".", snapshot);
}

Attributes SnapshotsDirectory::attributes() {
  FileStat stat = volume_.store.root().stat();
  if (const auto own = volume_.writable().scratch().stat(Snapshots::path_of()))
    stat.ctime = stat.mtime = own->mtime;
  return {identity_.applied_to(stat), tree_limits::kUnwatchedTtl};
}

std::optional<Entry> SnapshotsDirectory::lookup(const Caller& /*caller*/, std::string_view name) {
  const std::string_view snapshot = name.substr(name.starts_with('.') ? 1 : 0);
  const auto find_or_make = [&] {
    return std::static_pointer_cast<DirectoryNode>(children_.find_or_make(name, [&] {
      return DirectoryNode::make_top(
          {identity_.child(name), identity_,
           volume_.snapshot(Snapshots::path_of(snapshot), join_path(".snapshots", name),
                            name != snapshot || name == kExecSnapshot)});
    }));
  };
  if (snapshot.empty() || !snapshots_.has(snapshot)) return std::nullopt;
  auto top = find_or_make();
  // Another mount of the store may have dropped it and taken a new one, which is also why the name expires.
  if (!top->store().is_at_its_path()) {
    children_.forget(std::string(name));
    top = find_or_make();
  }
  const Attributes attributes = top->attributes();
  return Entry{volume_.kernel.nodes.remember(top), attributes, tree_limits::kUnwatchedTtl};
}

std::unique_ptr<Handle> SnapshotsDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  volume_.store.source().require_access(caller, "", R_OK | X_OK);
  return std::make_unique<NameListing>(identity_, Identity::root(),
                                       [snapshots = snapshots_, identity = identity_] {
                                         std::vector<Listing::Name> names;
                                         for (const std::string& name : snapshots.names())
                                           names.push_back({name, S_IFDIR, identity.child(name).inode()});
                                         return names;
                                       });
}

void SnapshotsDirectory::forget(std::string_view name) {
  const std::string for_copying = '.' + std::string(name);
  children_.forget(std::string(name));
  children_.forget(for_copying);
  volume_.kernel.invalidations.drop_entry(id(), for_copying);
}

/// The caller gets only an errno, so the reason goes to `.storhfs/errors`.
void SnapshotsDirectory::noting_failure(const Caller& caller, std::string_view name,
                                        FunctionRef<void()> change) {
  try {
    change();
  } catch (const Error& error) {
    if (error.code() != EINTR)
      mistakes_.set_for(caller, std::string(name), fmt::format(".snapshots/{}: {}", name, error.what()));
    throw;
  }
}

Entry SnapshotsDirectory::make_directory(const Caller& caller, std::string_view name, mode_t /*mode*/) {
  volume_.store.source().require_access(caller, "", W_OK | X_OK);
  noting_failure(caller, name, [&] {
    // Starting again would throw the copy away. The kernel lets in only one such request at a time.
    const CallerWithPatience patient(caller, CallerWithPatience::kEndless);
    volume_.writable().settle(patient);
    snapshots_.take(patient, std::string(name), Sharing::kClones);
  });
  volume_.store.log().info(fmt::format("took the snapshot {}", name));
  const auto entry = lookup(caller, name);
  if (!entry) throw Error(ENOENT, "the snapshot was dropped at once");
  return *entry;
}

void SnapshotsDirectory::remove_directory(const Caller& caller, std::string_view name) {
  volume_.store.source().require_access(caller, "", W_OK | X_OK);
  noting_failure(caller, name, [&] { snapshots_.drop(caller, std::string(name)); });
  forget(name);
  volume_.store.log().info(fmt::format("dropped the snapshot {}", name));
}

void SnapshotsDirectory::rename(const Caller& caller, std::string_view name, Node& new_parent,
                                std::string_view new_name, bool /*may_replace*/) {
  volume_.store.source().require_access(caller, "", W_OK | X_OK);
  if (&new_parent != this) throw Error(EPERM, "a snapshot stays in .snapshots");
  noting_failure(caller, name, [&] { snapshots_.rename(caller, std::string(name), std::string(new_name)); });
  forget(name);
  forget(new_name);  // A backup may have renewed a snapshot of that name.
  // The old node still works, but has the inode numbers of the old name.
  volume_.kernel.invalidations.drop_entry(id(), std::string(new_name));
  volume_.store.log().info(fmt::format("renamed the snapshot {} to {}", name, new_name));
}

}  // namespace storhfs
