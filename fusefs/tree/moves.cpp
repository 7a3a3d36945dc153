#include "fusefs/tree/moves.h"

#include "fusefs/tree/directory_moves.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/record_file.h"
#include "fusefs/tree/record_moves.h"
#include "fusefs/tree/scratch_file_node.h"

namespace storhfs {
namespace {

// Nothing here refuses to move a file with EXDEV: mv and rsync would then remove the target.

using Kind = Place::Kind;

void move_scratch(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  ScratchSpace& scratch = volume.writable().scratch();
  if (!scratch.stat(from.scratch_path)) throw Error(ENOENT, from.name + " is gone");
  if (to.kind == Kind::kRecordFile) {
    save_scratch_file(caller, ScratchEntry(volume, from.scratch_path), to, Transfer::kMove);
  } else {
    // Its name and its directory guard it.
    require_scratch_access(volume, caller, from.scratch_path, F_OK);
    scratch.rename(from.scratch_path, to.scratch_path);
    scratch_changed(volume, to);
  }
  scratch_changed(volume, {.kind = Kind::kScratch, .parent = from.parent, .directory = from.directory});
}

/// Whether it is a directory that leaves the store, enters it, or moves within it.
bool moves_store_directory(const Volume& volume, const Place& from, const Place& to) {
  return from.kind == Kind::kSubdirectory ||
         (from.kind == Kind::kScratch && names_store_directory(to) &&
          volume.writable().scratch().stat(from.scratch_path).value_or(FileStat()).is_directory());
}

}  // namespace

void move_entry(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  if (moves_store_directory(volume, from, to)) {
    move_directory(volume, caller, from, to);
    return;
  }
  if (from.kind == Kind::kReserved) throw Error(EPERM, from.name + " belongs to the mount");
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  if (from.kind == Kind::kRecordFile) {
    move_record_file(caller, from, to);
  } else {
    move_scratch(volume, caller, from, to);
  }
}

void link_file(const Volume& volume, const Caller& caller, Node& source, const Place& to) {
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  auto* scratch = dynamic_cast<ScratchFileNode*>(&source);
  if (auto* saved = dynamic_cast<RecordFile*>(&source)) {
    copy_record_file(caller, saved->names(), saved->name(), saved->presentation(), to);
  } else if (scratch == nullptr) {
    throw Error(EPERM, "this file cannot be linked");
  } else if (to.kind == Kind::kRecordFile) {
    save_scratch_file(caller, scratch->entry(), to, Transfer::kCopy);
  } else {
    require_scratch_access(volume, caller, scratch->entry().path(), F_OK);
    const auto from = volume.writable().scratch().spot(scratch->entry().path());
    const auto target = volume.writable().scratch().spot(to.scratch_path);
    from.directory.link(from.name, target.directory, target.name);
    volume.kernel.invalidations.drop_attributes(scratch->id());
  }
}

}  // namespace storhfs
