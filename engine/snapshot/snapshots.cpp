#include "engine/snapshot/snapshots.h"

#include <algorithm>
#include "engine/durable/state_directory.h"
#include "engine/os/file_lock.h"
#include "engine/snapshot/tree_copy.h"
#include "engine/util/scope_exit.h"

namespace storhfs {
namespace {

constexpr std::string_view kSnapshots = "snapshots";
/// An empty file, whose mtime is the ctime that the snapshot's root had before it was first renamed.
constexpr std::string_view kTimeTaken = ".storhfs-taken";

void require_free_title(const Directory& all, const std::string& title) {
  if (title.starts_with('.')) throw Error(EINVAL, "a snapshot's name cannot start with a dot");
  if (all.stat_of(title)) throw Error(EEXIST, "there is a snapshot named " + title);
}

bool has_clones(const Directory& directory) {
  const std::string name = temporary_name();
  const bool clones = [](const File& probe) {
    return probe.clone_from(probe);
  }(directory.open_file(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
  directory.remove_file(name);  // Once it is closed, or NFS would keep it under another name.
  return clones;
}

}  // namespace

void Snapshots::keep_time_taken(const Directory& root) {
  const FileStat stat = root.stat();
  if (root.stat_of(std::string(kTimeTaken))) return;
  const File note = root.open_file(std::string(kTimeTaken), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR);
  note.apply({.mtime = stat.ctime});
  note.sync();
  root.apply({.mtime = stat.mtime});
}

std::string Snapshots::path_of(std::string_view name) {
  return StateDirectory::path_of(join_path(kSnapshots, name));
}

std::vector<std::string> Snapshots::names() const {
  std::vector<std::string> found = tree_->root().names(path_of());
  std::erase_if(found, [&](const std::string& name) { return !has(name); });
  return found;
}

bool Snapshots::has(std::string_view name) const {
  return !name.starts_with('.') && tree_->root().find_directory(path_of(name));
}

void Snapshots::locked(const Caller& caller, FunctionRef<void(const Directory&)> work) const {
  const StateDirectory state(*tree_);
  const Directory all = state.directory(kSnapshots);
  const LockPtr lock = state.lock(caller, join_path(kSnapshots, ".lock"));
  for (const std::string& name : all.names("")) {
    if (is_temporary_name(name) && all.find_directory(name)) all.try_remove_tree(name);
  }
  work(all);
}

WallTime Snapshots::time_of(const Directory& root) {
  const auto note = root.stat_of(std::string(kTimeTaken));
  return note ? note->mtime : root.stat().ctime;
}

void Snapshots::make(const Caller& caller, const Directory& all, const std::string& title,
                     Predecessor* predecessor, Sharing sharing) const {
  const std::string unfinished = temporary_name();
  try {
    std::ignore = all.make_directory(unfinished, DirectoryMirror::kModeWhileEmpty);
    const Directory target = all.open_directory(unfinished, O_RDONLY).as_root();
    if (sharing == Sharing::kClones && !has_clones(target)) sharing = Sharing::kLinks;
    TreeCopy(*tree_, make_freezer_, target, caller, predecessor, sharing).run();
    target.sync_filesystem();

    all.rename(unfinished, all, title);
    try {
      all.sync();
    } catch (const Error&) {
      all.rename(title, all, unfinished);
      throw;
    }
  } catch (...) {
    all.try_remove_tree(unfinished);
    throw;
  }
}

std::string Snapshots::retire(const Directory& all, const std::string& name) const {
  if (!has(name)) throw Error(ENOENT, "there is no snapshot named " + name);
  std::string retired = temporary_name();
  all.rename(name, all, retired);
  all.sync();
  return retired;
}

void Snapshots::take(const Caller& caller, const std::string& title, Sharing sharing) const {
  locked(caller, [&](const Directory& all) {
    require_free_title(all, title);
    make(caller, all, title, nullptr, sharing);
  });
}

AddedDocuments Snapshots::renew(const Caller& caller, const std::string& old_name,
                                const std::string& title) const {
  AddedDocuments added;
  locked(caller, [&](const Directory& all) {
    require_free_title(all, title);
    const std::string retired = retire(all, old_name);
    const ScopeExit remove([&] { all.try_remove_tree(retired); });
    const Directory old_root = all.open_directory(retired);
    Predecessor predecessor(old_root);
    make(caller, all, title, &predecessor, Sharing::kLinks);
    added = std::move(predecessor.added());
  });
  return added;
}

void Snapshots::rename(const Caller& caller, const std::string& name, const std::string& title) const {
  locked(caller, [&](const Directory& all) {
    if (!has(name)) throw Error(ENOENT, "there is no snapshot named " + name);
    require_free_title(all, title);
    keep_time_taken(all.open_directory(name));
    all.rename(name, all, title);
    all.sync();
  });
}

void Snapshots::drop(const Caller& caller, const std::string& name) const {
  locked(caller, [&](const Directory& all) { all.remove_tree(retire(all, name)); });
}

void Snapshots::sweep() const {
  try {
    if (std::ranges::none_of(tree_->root().names(path_of()), is_temporary_name)) return;
    const Caller self;
    locked(CallerWithPatience(self, {}), [](const Directory& /*all*/) {});
  } catch (const LockBusy&) {
    return;
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
  }
}

}  // namespace storhfs
