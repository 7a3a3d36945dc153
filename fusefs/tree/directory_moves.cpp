#include "fusefs/tree/directory_moves.h"

#include "engine/bulk/bulk_target.h"
#include "engine/durable/collection_lock.h"
#include "engine/format/detection.h"
#include "engine/format/record_parser.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/scratch_directory_node.h"
#include "fusefs/tree/subdirectories.h"

namespace storhfs {
namespace {

std::string store_path_of(const Place& place) {
  return join_path(place.directory->watched().path(), place.name);
}

/// Adds the paths from `top` of the directory at `below` and all in it, parents first.
void list_bare_directories(const Caller& caller, const Directory& root, const std::string& top,
                           const std::string& below, std::vector<std::string>& found) {
  const std::string path = join_path(top, below);
  found.push_back(below);
  for (const std::string& name : root.names(path)) {
    // mv would copy a collection and then delete it, with whatever the application wrote in between.
    if (name.starts_with('.') || !root.find_directory(join_path(path, name)))
      throw Error(
          EPERM,
          top + " cannot be renamed through the mount; stop the application and rename it in the store");
    require_access(caller, root, path, R_OK | W_OK | X_OK);
    list_bare_directories(caller, root, top, join_path(below, name), found);
  }
}

/// Makes the new directories and removes the old. Unlike a rename, that fails if the application has just
/// begun to write in one.
void remake_directories(DurableTree& tree, const std::string& from, const std::string& to,
                        const std::vector<std::string>& directories) {
  const Directory& root = tree.root();
  const auto make = [&](const std::string& path, const Directory& model) {
    if (tree.make_directory(root.open_directory(std::string(parent_path(path)), O_RDONLY),
                            std::string(base_name(path)), Ownership::of(model)))
      root.open_directory(path).set_acl(model.acl(AclKind::kDefault), AclKind::kDefault);
  };
  const auto remove = [&](const std::string& path) {
    const Directory parent = root.open_directory(std::string(parent_path(path)), O_RDONLY);
    parent.remove_directory(std::string(base_name(path)));
    parent.sync();
  };
  for (const std::string& below : directories)
    make(join_path(to, below), root.open_directory(join_path(from, below)));
  try {
    for (const std::string& below : std::vector(directories.rbegin(), directories.rend()))
      remove(join_path(from, below));
  } catch (const Error&) {
    for (const std::string& below : directories)
      make(join_path(from, below), root.open_directory(join_path(to, below)));
    for (const std::string& below : std::vector(directories.rbegin(), directories.rend()))
      remove(join_path(to, below));
    throw;
  }
}

void follow_tree(DirectoryNode& old_node, DirectoryNode& parent, const std::string& name) {
  const auto new_node = parent.subdirectory(name);
  ScratchSpace& scratch = parent.volume().writable().scratch();
  const std::string old_top = ScratchSpace::top_of(old_node.watched().path());
  for (const Listing::Name& file : scratch.list(old_top))
    scratch.rename(join_path(old_top, file.text),
                   join_path(ScratchSpace::top_of(new_node->watched().path()), file.text));
  follow_rename(parent.volume(), old_node, new_node, parent.id(), name);
  for (const std::string& inner : new_node->watched().subdirectories())
    follow_tree(*old_node.subdirectory(inner), *new_node, inner);
}

void require_free_name(const Caller& caller, const Place& to) {
  const Directory& root = to.directory->store().root();
  if (to.directory->watched().is_state()) throw Error(EPERM, "a queue's states hold only jobs");
  require_access(caller, root, to.directory->watched().path(), W_OK | X_OK);
  if (to.kind == Place::Kind::kSubdirectory) {
    if (find_site(root, store_path_of(to))) throw Error(ENOTEMPTY, to.name + " is a collection");
    remove_subdirectory(caller, *to.directory, to.name);
  }
  if (root.stat_of(store_path_of(to)))
    throw Error(EEXIST, "the store has something named " + to.name + " that the mount does not show");
}

void move_within_store(const Volume& volume, const Caller& caller, const Place& from, const Place& to,
                       const std::vector<std::string>& directories) {
  require_free_name(caller, to);
  const auto old_node = from.directory->subdirectory(from.name);
  remake_directories(volume.store.tree(), store_path_of(from), store_path_of(to), directories);
  to.directory->children().forget(to.name);
  follow_tree(*old_node, *to.directory, to.name);
}

void move_out_of_store(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  ScratchSpace& scratch = volume.writable().scratch();
  const auto old_node = from.directory->subdirectory(from.name);
  const mode_t mode = old_node->attributes().stat.permissions();
  if (!scratch.make_directory(to.scratch_path)) throw Error(EEXIST, to.name + " exists");
  try {
    ScratchSpace::hand_over(volume.store.root().open_directory(to.scratch_path), caller, *to.parent, mode);
    remove_subdirectory(caller, *from.directory, from.name);
  } catch (...) {
    scratch.remove(to.scratch_path, true);
    throw;
  }
  follow_rename(volume, *old_node, ScratchEntry(volume, to.scratch_path).node<ScratchDirectoryNode>(),
                to.parent->id(), to.name);
}

void move_into_store(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  ScratchSpace& scratch = volume.writable().scratch();
  const ScratchEntry source(volume, from.scratch_path);
  require_scratch_access(volume, caller, from.scratch_path, F_OK);
  if (!scratch.list(from.scratch_path).empty())
    throw Error(EBUSY, "a file has just been made in " + from.name);
  const Ownership parent = collection_ownership(volume.store.root(), to.directory->backing_path());
  const Ownership owner = successors_ownership(caller, source, parent, store_path_of(to));
  require_free_name(caller, to);
  const auto old_node = source.node<ScratchDirectoryNode>();
  const AttributeChange chosen = source.chosen();
  make_store_directory(caller, volume.store, store_path_of(to), owner);
  scratch.remove(from.scratch_path, true);
  to.directory->children().forget(to.name);
  const auto new_node = to.directory->subdirectory(to.name);
  follow_rename(volume, *old_node, new_node, to.parent->id(), to.name);
  if (!chosen.empty()) new_node->set_attributes(caller, chosen, std::nullopt);
}

/// A rename that is refused leaves its source where it is, so what can be told beforehand is.
void require_sound_records(const Volume& volume, const Caller& caller, const std::string& directory) {
  require_scratch_access(volume, caller, directory, R_OK | X_OK);
  for (const Listing::Name& name : volume.writable().scratch().list(directory)) {
    const ScratchEntry entry(volume, join_path(directory, name.text));
    if (name.type == S_IFDIR && !name.text.starts_with('.'))
      require_sound_records(volume, caller, entry.path());
    const auto id = RecordId::from_file_name(name.text);
    if (name.type != S_IFREG || (!id && name.text != kDescriptionName)) continue;
    entry.require_readable(caller);
    const ContentPtr content = entry.content();
    if (!content) continue;
    try {
      require_record_size(content->stat().size, volume.writable().options().max_record_size);
      const std::string text = to_plain_utf8(content->read_all());
      if (id) {
        parse_record(text, *id, Dialect::kNew, {});
      } else {
        Description::parse(text);
      }
    } catch (const Error& error) {
      const std::string shown = join_path(base_name(directory), name.text);
      volume.writable().authors().notes.set_for(caller, shown,
                                                reason_with_file(shown, error) + "; nothing was moved");
      throw;
    }
  }
}

void move_store_directory(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  const Directory& root = volume.store.root();
  const std::string path = store_path_of(from);
  if (const auto site = find_site(root, path); site && !site->state.empty())
    throw Error(EPERM, path + " is part of a queue");
  require_replace(caller, root, path);
  std::vector<std::string> directories;
  list_bare_directories(caller, root, path, "", directories);
  if (names_store_directory(to)) {
    move_within_store(volume, caller, from, to, directories);
  } else if (directories.size() == 1 &&
             volume.writable().scratch().list(ScratchSpace::top_of(path)).empty()) {
    move_out_of_store(volume, caller, from, to);
  } else {
    throw Error(EXDEV, "a directory that has anything in it must be copied to a scratch name");
  }
  from.directory->children().forget(from.name);
}

}  // namespace

Ownership successors_ownership(const Caller& caller, const ScratchEntry& scratch, Ownership parent,
                               const std::string& path) {
  require_scratch_access(scratch.volume(), caller, scratch.path(), R_OK | X_OK);
  FileStat stat = scratch.attributes(scratch.find(O_PATH)).stat;
  Ownership owner = std::move(parent);
  for (const mode_t users : {mode_t{S_IRWXG}, mode_t{S_IRWXO}}) {
    if ((stat.mode & users) == 0) owner.mode &= ~users;
  }
  const AttributeChange chosen = scratch.chosen();
  const bool is_private = (stat.mode & (S_IRWXG | S_IRWXO)) == 0;
  owner = owned_by_maker(owner, stat.uid, is_private || chosen.changes_rights());
  if (!needs_no_check(caller)) require_access(caller, owner, W_OK | X_OK, path);
  stat = AttributeChange{owner.mode, owner.uid, owner.gid}.applied_to(stat);
  require_change_of_rights(caller, stat, chosen, path);
  return owner;
}

void follow_rename(const Volume& volume, Node& old_node, std::shared_ptr<Node> new_node, NodeId parent,
                   const std::string& name) {
  const NodeId known = old_node.id();
  if (volume.kernel.nodes.hand_on(old_node, std::move(new_node))) {
    volume.kernel.invalidations.drop_attributes(known);
    volume.kernel.invalidations.drop_pages(known);
  } else if (known != NodeId::kNone) {
    volume.kernel.invalidations.drop_entry(parent, name);
  }
}

bool names_store_directory(const Place& place) {
  return place.kind == Place::Kind::kSubdirectory ||
         (place.kind == Place::Kind::kScratch && place.directory != nullptr && !place.name.starts_with('.'));
}

std::optional<std::string> make_way_for_adoption(const Volume& volume, const Caller& caller,
                                                 const Place& from, const Place& to) {
  const ScratchSpace& scratch = volume.writable().scratch();
  if (from.kind != Place::Kind::kScratch || !names_store_directory(to) ||
      !scratch.stat(from.scratch_path).value_or(FileStat()).is_directory())
    return std::nullopt;
  require_scratch_access(volume, caller, from.scratch_path, F_OK);
  if (scratch.list(from.scratch_path).empty()) return std::nullopt;
  require_sound_records(volume, caller, from.scratch_path);
  require_free_name(caller, to);
  to.directory->children().forget(to.name);
  return store_path_of(to);
}

void move_directory(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  if (to.kind == Place::Kind::kRecordFile || to.kind == Place::Kind::kReserved)
    throw Error(EPERM, "a directory cannot be named " + to.name);
  if (from.kind == Place::Kind::kSubdirectory) {
    move_store_directory(volume, caller, from, to);
  } else {
    move_into_store(volume, caller, from, to);
  }
  for (DirectoryNode* parent : {from.directory, to.directory}) {
    if (parent == nullptr) continue;
    parent->watched().catch_up();
    parent->watched().touch();
  }
}

}  // namespace storhfs
