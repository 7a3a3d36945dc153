#include "fusefs/tree/record_moves.h"

#include "engine/durable/kept_rights.h"
#include "engine/os/own_rights.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_target.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/moved_rights.h"
#include "fusefs/tree/scratch_file_node.h"

namespace storhfs {
namespace {

Saves& saves_at(const Place& place) { return place.parent->volume().writable(); }

/// Does `work` under the lock of the name at `locked`, and waits for storh's lock outside the kernel's.
void change_name(const Caller& caller, const Place& locked, LockRetries::Work work) {
  saves_at(locked).lock_retries().run(
      caller, locked.parent->id(), [&](const Caller& waiter, LockRetries::Seen& seen) {
        const NameLocks::Held held = locked.directory->saves().lock_name(locked.record);
        work(waiter, seen);
      });
}

/// Replaces what is at `to` with what `read` returns. If `read` throws, that is a refusal too.
Saved save_at(const Caller& caller, const Place& to, Submission submission, FunctionRef<ContentPtr()> read) {
  DirectorySaves& saves = to.directory->saves();
  // A name whose removal is pending is free, although the store has it.
  submission.is_exclusive =
      to.must_be_free && to.record && to.presentation.is_whole() &&
      to.directory->overlaid(nullptr).how_shown(*to.record) != OverlaidRecords::Shown::kPendingRemoval;
  to.directory->names().reclaim(to.record, to.presentation);
  submission.submitter = CallerId::of(caller);
  submission.is_renamed = true;
  std::string bytes;
  try {
    const ContentPtr content = read();
    saves.pipeline.require_size(content->stat().size);
    submission.bytes = bytes = content->read_all();
    Saved saved = saves.pipeline.save(caller, to.record, submission);
    saves.drafts.take(to.record, to.presentation).orphan("was replaced");
    if (to.record) saves.removals.withdraw_report(*to.record);
    return saved;
  } catch (const Error& error) {
    const bool name_is_taken = error.code() == EEXIST && submission.is_exclusive;
    if (error.code() != EINTR && !name_is_taken) saves.pipeline.refuse(to.record, submission, error);
    throw;
  }
}

Saved save_copy(const Caller& caller, const StoreDirectory& from, const RecordOrDescription& name,
                const ContentPtr& content, const Place& to,
                const std::optional<std::string>& moved_from = std::nullopt) {
  const Submission submission{.attributes = attributes_brought_by(from, name, *content, to),
                              .kind = Submission::Kind::kMove,
                              .moved_from = moved_from};
  return save_at(caller, to, submission, [&] {
    if (name != to.record)
      throw ContentError(
          {}, "a record cannot be given another name, since its id is inside it; copy it and change the id");
    return content;
  });
}

void copy_to_scratch(const Caller& caller, const StoreDirectory& directory, const RecordOrDescription& name,
                     const Presentation& presentation, const Content& content, const Place& to) {
  const std::string bytes = content.read_all();
  const FileStat& stat = content.stat();
  const auto collection = directory.watched().collection();
  const KeptRights rights = KeptRights::of(
      directory.store().root(), collection ? collection->backing_path(name) : directory.backing_path());
  Ownership original{stat.uid, stat.gid, stat.permissions() & ACCESSPERMS};
  if (collection && rights.file) original.acl = rights.file->acl;
  const KeptRights origin{
      rights.path, {usual_record_ownership(directory.store().root(), directory.backing_path())}, rights.file};
  saves_at(to).scratch().write_copy(to.scratch_path, bytes, rights.for_copy(std::move(original), caller),
                                    stat, origin);
  Authorship authorship{saves_at(to).authors().holdings.writer(CallerId::of(caller))};
  if (name)
    authorship.copy_of = directory.file_version(
        *name, presentation, std::make_shared<OpenVersion>(std::make_shared<Content>(stat, bytes)));
  ScratchEntry(to.parent->volume(), to.scratch_path).update([&](ScratchSpace::Item& made) {
    made.authorship = authorship;
  });
  if (authorship.copy_of) saves_at(to).authors().holdings.backed_up(authorship.writer, *authorship.copy_of);
  scratch_changed(to.parent->volume(), to);
}

void move_to_scratch(const Caller& caller, const Place& from, const Place& to) {
  DirectoryNode& directory = *from.directory;
  const RecordOrDescription& name = from.record;
  directory.names().require_access(caller, name, R_OK);
  change_name(caller, from, [&](const Caller& waiter, LockRetries::Seen& /*seen*/) {
    const auto copy = [&](const Content& content) {
      copy_to_scratch(caller, directory, name, from.presentation, content, to);
    };
    if (const auto unsaved = directory.names().unsaved_file(name, from.presentation)) {
      copy(Content(unsaved->stat(), std::string()));
    } else if (name && from.presentation.is_whole()) {
      directory.saves().removals.remove(waiter, *name, from.presentation, copy, Removals::Way::kMovedAside);
    } else {
      const ContentPtr content = directory.names().read(caller, name, from.presentation);
      copy(*content);
      directory.names().hide_from(caller, name, from.presentation);
    }
    const ScratchEntry moved(directory.volume(), to.scratch_path);
    moved.update([&](ScratchSpace::Item& item) { item.record = name; });
    directory.saves()
        .drafts.take(name, from.presentation)
        .follow(scratch_target(saves_at(to).scratch(), moved.item(), directory.saves().target(name)));
  });
}

/// Both locks are held at once, so the record is in one of the two collections whatever else happens.
void move_to_collection(const Caller& caller, const Place& from, const Place& to, const RecordId& id,
                        LockRetries::Seen& seen) {
  DirectorySaves& source = from.directory->saves();
  source.flusher.flush_saves(caller);
  if (const std::string path = join_path(source.writer.path(), from.name); seen.path != path)
    seen = {path, from.directory->names().read(caller, id)};
  source.writer.root().os().reach(Point::kMoveRead);
  const CallerWithLock holder(caller, source.writer.lock(caller));
  const Saved copy = save_copy(holder, *from.directory, id, seen.content, to, from.directory->backing_path());
  try {
    source.removals.remove_moved(holder, id, seen.content, to.directory->backing_path(), copy.operation);
  } catch (const Error& error) {
    source.pipeline.refuse(id, {}, error);
    throw;
  }
}

void move_to_state(const Caller& caller, const Place& from, const Place& to, const RecordId& id) {
  DirectorySaves& target = to.directory->saves();
  target.flusher.flush_saves(caller);
  from.directory->saves().removals.move_to_state(caller, id, target.writer.current()->site().state);
  target.overlay.cancel_removal(id);
  target.overlay.announce({id}, Overlay::Listing::kAsTheStoreSays);
  target.drafts.take(id).orphan("was replaced");
}

bool are_states_of_one_queue(const Place& from, const Place& to) {
  const auto source = from.directory->watched().site();
  const auto target = to.directory->watched().site();
  return source && target && !target->state.empty() && source->collection == target->collection;
}

void move_record(const Caller& caller, const Place& from, const Place& to, const RecordId& id) {
  change_name(caller, to, [&](const Caller& waiter, LockRetries::Seen& seen) {
    if (from.directory->names().unsaved_file(id)) {
      to.directory->names().reclaim(id);
      to.directory->saves().drafts.take(id).orphan("was replaced");
    } else if (are_states_of_one_queue(from, to)) {
      move_to_state(waiter, from, to, id);
    } else {
      move_to_collection(waiter, from, to, id, seen);
    }
    from.directory->saves().drafts.take(id).follow(to.directory->saves().target(id));
  });
}

}  // namespace

void copy_record_file(const Caller& caller, RecordFiles& names, const RecordOrDescription& name,
                      const Presentation& presentation, const Place& to) {
  if (to.kind == Place::Kind::kScratch) {
    copy_to_scratch(caller, names.directory(), name, presentation, *names.read(caller, name, presentation),
                    to);
    return;
  }
  if (!presentation.is_whole() || !to.presentation.is_whole())
    throw Error(EPERM, "a field's file can be copied, but not moved or linked");
  const ContentPtr content = names.read(caller, name);
  to.directory->saves().pipeline.require_write(caller, to.record);
  change_name(caller, to, [&](const Caller& waiter, LockRetries::Seen& /*seen*/) {
    save_copy(waiter, names.directory(), name, content, to);
  });
}

void move_record_file(const Caller& caller, const Place& from, const Place& to) {
  const RecordOrDescription& name = from.record;
  from.directory->saves().pipeline.require_write(caller, name);
  if (to.kind == Place::Kind::kScratch) {
    move_to_scratch(caller, from, to);
  } else if (from.presentation.field() == to.presentation.field() && name == to.record &&
             &from.directory->saves() == &to.directory->saves()) {
    // Between a collection and its views: both names are the one record, which stays.
  } else if (name && name == to.record && from.presentation.is_whole() && to.presentation.is_whole()) {
    to.directory->saves().pipeline.require_write(caller, name);
    move_record(caller, from, to, *name);
  } else {
    copy_record_file(caller, from.directory->names(), name, from.presentation,
                     to);  // It refuses all but a description.
    from.directory->names().hide_from(caller, name, from.presentation);
  }
  // The kernel moves the record's node there. Until it has dropped that, a writer spends its one retry on it,
  // so the next lookup must give a private node.
  if (to.kind == Place::Kind::kRecordFile && to.record) to.directory->records().keep_private(*to.record);
  from.directory->volume().kernel.invalidations.drop_entry(to.parent->id(), to.name);
}

void save_scratch_file(const Caller& caller, const ScratchEntry& source, const Place& to, Transfer transfer) {
  source.require_readable(
      caller);  // First, since a refusal would keep the bytes where the caller can read them.
  to.directory->saves().pipeline.require_write(caller, to.record);
  if (const unsigned rights = to.presentation.rights_to_save())
    to.directory->names().require_access(caller, to.record, rights);
  change_name(caller, to, [&](const Caller& waiter, LockRetries::Seen& /*seen*/) {
    Submission submission{.authorship = source.state().authorship};
    submission.attributes = attributes_brought_by(source, to);
    submission.presentation = to.presentation;
    ContentPtr content;
    const Saved saved = save_at(waiter, to, std::move(submission), [&] {
      content = source.content();
      if (!content) throw Error(EPERM, "only a regular file can become " + to.name);
      return content;
    });
    if (transfer == Transfer::kCopy) return;

    ScratchSpace::Item item = source.state();
    if (item.record && item.record == to.record) item.drafts.follow(to.directory->saves().target(to.record));
    source.node<ScratchFileNode>()->become(to, std::move(content), saved.stat);
    saves_at(to).scratch().remove(source.path(), false);
  });
}

}  // namespace storhfs
