#include "fusefs/tree/moves.h"

#include "engine/format/detection.h"
#include "engine/util/path.h"

#include "fusefs/tree/record_moves.h"
#include "fusefs/tree/saved_node.h"
#include "fusefs/tree/scratch_rights.h"

namespace storhfs {
namespace {

// Nothing here refuses to move a file with EXDEV: mv and rsync would then remove the target.

using Kind = Place::Kind;

void move_scratch(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  ScratchSpace& scratch = volume.writable().scratch();
  const auto stat = scratch.stat(from.scratch_path);
  if (!stat) throw Error(ENOENT, from.name + " is gone");
  if (to.kind == Kind::kSaved) {
    save_scratch_file(caller, *ScratchNode::at(volume, from.scratch_path), to, Transfer::kMove);
  } else if (stat->is_directory() && to.directory != nullptr && !to.name.starts_with('.')) {
    throw Error(EXDEV, "a scratch directory must be copied into the store");
  } else {
    // Its name and its directory guard it.
    require_scratch_access(volume, caller, from.scratch_path, F_OK);
    scratch.rename(from.scratch_path, to.scratch_path);
    scratch_changed(volume, to);
  }
  scratch_changed(volume, {.kind = Kind::kScratch, .parent = from.parent, .directory = from.directory});
}

[[noreturn]] void refuse_directory_move(const Volume& volume, const Place& from, const Place& to) {
  const std::string path = join_path(from.directory->watched().path(), from.name);
  if (const auto site = find_site(volume.store.root(), path); site && !site->state.empty())
    throw Error(EPERM, path + " is part of a queue");
  // mv would copy a collection and then delete it, with whatever the application wrote in between.
  if (to.kind != Kind::kScratch || !volume.store.root().names(path).empty()) {
    throw Error(
        EPERM,
        path + " cannot be renamed through the mount; stop the application and rename it in the store");
  }
  throw Error(EXDEV, "an empty directory is renamed by making another");
}

}  // namespace

void move_entry(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  if (from.kind == Kind::kSubdirectory) refuse_directory_move(volume, from, to);
  if (from.kind == Kind::kReserved) throw Error(EPERM, from.name + " belongs to the mount");
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  if (from.kind == Kind::kSaved) {
    move_saved(caller, from, to);
  } else {
    move_scratch(volume, caller, from, to);
  }
}

void link_file(const Volume& volume, const Caller& caller, Node& source, const Place& to) {
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  auto* scratch = dynamic_cast<ScratchNode*>(&source);
  if (auto* saved = dynamic_cast<SavedNode*>(&source)) {
    copy_saved(caller, saved->directory(), saved->name(), saved->presentation(), to);
  } else if (scratch == nullptr) {
    throw Error(EPERM, "this file cannot be linked");
  } else if (to.kind == Kind::kSaved) {
    save_scratch_file(caller, *scratch, to, Transfer::kCopy);
  } else {
    require_scratch_access(volume, caller, scratch->path(), F_OK);
    const auto from = volume.writable().scratch().spot(scratch->path());
    const auto target = volume.writable().scratch().spot(to.scratch_path);
    from.directory.link(from.name, target.directory, target.name);
    volume.kernel.invalidations.drop_attributes(scratch->id());
  }
}

}  // namespace storhfs
