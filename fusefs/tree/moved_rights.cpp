#include "fusefs/tree/moved_rights.h"

#include "engine/os/own_rights.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_file.h"
#include "fusefs/tree/directory_node.h"

namespace storhfs {

namespace {

Ownership usual_in(const StoreDirectory& directory) {
  return usual_record_ownership(directory.store().root(), directory.backing_path());
}

/// A copy that comes back to the record's own place finds the record's rights there, unless the document has
/// left the store.
AttributeChange rights_of_copy(const File& copy, const KeptRights& origin, const Place& to) {
  if (!origin.file) return {};
  const Ownership& had = *origin.file;
  const Ownership has = Ownership::of(copy);
  // The copy's owner could have written the origin, so it may name no other.
  const bool is_vouched = has.uid == had.uid && has.gid == had.gid;
  const auto collection = to.directory->watched().collection();
  // All segments of a log are one place.
  if (collection && parent_path(origin.path) == parent_path(collection->backing_path(to.record))) {
    if (to.directory->store().root().stat_of(origin.path) ||
        to.directory->saves().pipeline.site().layout().is_ledger)
      return {};
    if (is_vouched) return change_to(had);
  }
  const Ownership usual = usual_in(*to.directory);
  const Ownership& usual_then = origin.directories.empty() ? usual : origin.directories.front();
  if (!to.record || !shuts_out_more(had, usual_then)) return {};
  return rights_taken_along(is_vouched ? had : has, usual_then, usual);
}

}  // namespace

AttributeChange attributes_brought_by(const StoreDirectory& from, const RecordOrDescription& name,
                                      const Content& content, const Place& to) {
  AttributeChange brought{.atime = content.stat().atime, .mtime = content.stat().mtime};
  const auto collection = from.watched().collection();
  if (!name || !collection) return brought;
  const auto file = from.store().root().find_file(collection->backing_path(name), O_PATH);
  Ownership own = file ? Ownership::of(*file) : Ownership::of(content.stat());
  own.mode &= content.stat().permissions();  // A chmod may still wait in a batch.
  brought.add(rights_taken_along(own, usual_in(from), usual_in(*to.directory)));
  to.directory->saves().pipeline.ledger_rights().require_kept_private(*name, brought);
  return brought;
}

AttributeChange attributes_brought_by(const ScratchEntry& source, const Place& to) {
  const auto file = source.find(O_PATH);
  const auto origin = file ? ScratchFile(*file).origin() : std::nullopt;
  AttributeChange brought = origin ? rights_of_copy(*file, *origin, to) : AttributeChange();
  const bool is_of_private_record = brought.changes_rights();
  brought.add(source.chosen());
  if (to.record && is_of_private_record)
    to.directory->saves().pipeline.ledger_rights().require_kept_private(*to.record, brought);
  return brought;
}

}  // namespace storhfs
