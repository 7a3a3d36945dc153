#include "fusefs/views/folder_changes.h"

#include "engine/base/access.h"
#include "engine/base/path.h"
#include "engine/engines.h"
#include "engine/layout.h"

namespace storhfs {

void make_folder(const Caller& caller, StoreDirectory& parent, const std::string& name, mode_t mode) {
  Store& store = parent.context().store;
  require_access(caller, store.root(), parent.folder().path(), W_OK | X_OK);
  const Directory directory = store.root().open_directory(parent.folder().path(), O_RDONLY);
  // Like its parent, so that the application can use it whatever our umask, unless it is meant to be private.
  Ownership owner = Ownership::of(directory.stat());
  owner.mode |= S_IRWXU;
  if ((mode & (S_IRWXG | S_IRWXO)) == 0) owner.mode &= S_ISGID | S_IRWXU;
  if (directory.stat_of(name) || !store.tree().make_directory(directory, name, owner)) {
    throw Error(EEXIST, "the store has something named " + name + " that the mount does not show");
  }
  parent.folder().catch_up();
}

void remove_folder(const Caller& caller, StoreDirectory& parent, const std::string& name) {
  Context& context = parent.context();
  const Directory& root = context.store.root();
  const std::string path = join_path(parent.folder().path(), name);
  require_access(caller, root, parent.folder().path(), W_OK | X_OK);
  const std::string scratch = ScratchSpace::top_of(path);
  if (!context.scratch.list(scratch).empty()) throw Error(ENOTEMPTY, path + " has scratch files");

  const auto engine = detect_engine(root, path);
  for (const std::string& entry : root.names(path)) {
    if (is_temporary_name(entry) || (engine && (entry == layout::kPrivate || traits_of(*engine).owns(entry))))
      continue;
    throw Error(ENOTEMPTY, path + " has " + entry);
  }
  if (engine) {
    require_access(caller, root, path, W_OK | X_OK);
    Editor& editor = context.editors.of(path);
    context.lock_waits.run(caller, parent.id(), editor,
                           [&](const Caller& waiter) { editor.dissolve(waiter); });
  }
  sweep_temporary_files(root, path);
  const Directory directory = root.open_directory(parent.folder().path(), O_RDONLY);
  directory.remove_directory(name);
  directory.sync();
  if (context.scratch.stat(scratch))
    context.scratch.spot(scratch).directory.remove_tree(std::string(base_name(scratch)));
  parent.children().forget(name);  // The kernel may keep the dead inode, and must not get its node again.
  parent.folder().catch_up();
}

}  // namespace storhfs
