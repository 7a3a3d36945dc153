#include "engine/snapshot/snapshots.h"

#include <algorithm>
#include "engine/durable/state_directory.h"
#include "engine/os/file_lock.h"
#include "engine/snapshot/tree_copy.h"

namespace storhfs {
namespace {

constexpr std::string_view kSnapshots = "snapshots";

}  // namespace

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

void Snapshots::take(const Caller& caller, const std::string& title) const {
  if (title.starts_with('.')) throw Error(EINVAL, "a snapshot's name cannot start with a dot");
  locked(caller, [&](const Directory& all) {
    if (all.stat_of(title)) throw Error(EEXIST, "there is a snapshot named " + title);
    const std::string unfinished = temporary_name();
    try {
      std::ignore = all.make_directory(unfinished, DirectoryMirror::kModeWhileEmpty);
      const Directory target = all.open_directory(unfinished, O_RDONLY).as_root();
      TreeCopy(*tree_, make_freezer_, target, caller).run();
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
  });
}

void Snapshots::drop(const Caller& caller, const std::string& name) const {
  locked(caller, [&](const Directory& all) {
    if (!has(name)) throw Error(ENOENT, "there is no snapshot named " + name);
    const std::string retired = temporary_name();
    all.rename(name, all, retired);
    all.sync();
    all.remove_tree(retired);
  });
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
