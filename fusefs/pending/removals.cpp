#include "fusefs/pending/removals.h"

#include <fmt/format.h>

#include "engine/format/layout.h"
#include "engine/util/path.h"
#include "fusefs/pending/limits.h"

namespace storhfs {
namespace {

Error record_is_gone(const RecordId& id) { return {ENOENT, id.file_name() + " is gone"}; }

}  // namespace

Outcome Removals::commit(const Caller& caller, const Mutation& mutation) {
  Outcome outcome = writer_.commit(caller, mutation);
  ++authors_.removals;
  overlay_.announce({mutation.id}, Overlay::Listing::kAsTheStoreSays);
  if (!std::holds_alternative<Conflict>(outcome)) require_success(outcome);
  return outcome;
}

void Removals::remove(const Caller& caller, const RecordId& id, const Presentation& presentation,
                      FunctionRef<void(const Content&)> before, Way way) {
  try {
    remove_recorded(caller, id, presentation, before, way);
  } catch (const HistoryUnwritable& error) {
    // The caller gets only the errno. One line serves for all the records of an `rm *`.
    const std::string& path = writer_.path();
    authors_.notes.set(
        "removals refused " + path, writer_.current()->site().collection,
        {fmt::format("{}: a removal was refused, because {}", shown_path(path), error.what())});
    throw;
  }
}

void Removals::remove_recorded(const Caller& caller, const RecordId& id, const Presentation& presentation,
                               FunctionRef<void(const Content&)> before, Way way) {
  if (const auto pending = overlay_.find(id); pending && !pending->is_removal()) flusher_.flush_saves(caller);
  if (overlay_.find(id)) throw record_is_gone(id);
  const auto engine = writer_.current();
  engine->require_sound();
  if (!engine->stat(id)) throw record_is_gone(id);

  const ProcessPtr process = authors_.holdings.process(CallerId::of(caller));
  const HoldKey key = HoldKeys::of(engine->site().collection, id).record;
  const bool is_unlink = way == Way::kUnlinked;
  const bool at_once =
      delay_ == Duration::zero() || engine->import_flag().is_raised_by_others() ||
      (is_unlink && must_go_at_once(*engine, id) && !authors_.holdings.is_about_to_put_back(process, key));
  const auto admitted = at_once ? nullptr : overlay_.admit();
  const CallerWithLock remover(caller, admitted ? nullptr : writer_.lock(caller));
  const PendingFlag::Raised flag = at_once ? nullptr : engine->pending_flag().raise();
  const ContentPtr stored = engine->read(id);
  if (!stored) throw record_is_gone(id);
  const HistoryRoom::Promise room = history_.promise_room(stored->stat().size);
  before(*presentation.content_of(stored));
  writer_.root().os().reach(Point::kRemovalRead);
  SessionHold::Removal removal{.version = HeldVersion::of(stored, engine->site().state),
                               .was_at_once = at_once};
  const OperationTracker::Change change{OperationTracker::Change::Kind::kRemoval, engine->site().collection,
                                        id};
  if (at_once) {
    if (const auto image = engine->site().layout().is_ledger ? std::nullopt : engine->image(id))
      removal.owner = image->owner;
    authors_.operations.run(caller, change, [&](const OperationPtr& operation) {
      require_success(commit(
          remover,
          {id, Remove{}, Expected::exactly(Version::of(stored)), {.operation = operation, .room = room}}));
    });
  }
  // What is moved aside may be edited and moved back.
  if (!is_unlink) authors_.holdings.opened_in_session(process, key, removal.version);
  const auto is_carried_out = at_once ? nullptr : std::make_shared<std::atomic<bool>>(false);
  removal.is_carried_out = is_carried_out;
  authors_.holdings.removed(process, key, std::move(removal));
  if (at_once) return;
  authors_.operations.run(caller, change, [&](const OperationPtr& operation) {
    Provenance provenance = writer_.acknowledge(operation);
    provenance.room = room;
    delay({.id = id,
           .base = Version::of(stored),
           .flag = flag,
           .provenance = std::move(provenance),
           .remover = is_unlink ? flusher_.watch_remover(process->facts.id) : nullptr,
           .is_carried_out = is_carried_out});
  });
}

/// A worker could run a job during the delay. And on a full disk the removal could fail when nobody can be
/// told.
bool Removals::must_go_at_once(CollectionWriter& engine, const RecordId& id) const {
  if (!engine.site().state.empty()) return true;
  const struct statvfs disk = writer_.root().filesystem_usage();
  const std::uint64_t room = disk.f_bavail * disk.f_frsize;
  return (disk.f_files > 0 && disk.f_favail < pending_limits::kFewFiles) ||
         (disk.f_blocks > 0 && room < pending_limits::kPlenty &&
          room < pending_limits::kFewBytes + engine.room_to_remove(id));
}

void Removals::report_overtaken(const RecordId& id) {
  const std::string shown = join_path(writer_.path(), id.file_name());
  authors_.notes.set(
      "not removed " + shown, writer_.current()->backing_path(id),
      {shown + ": not removed, because someone else wrote it before the removal was carried out"});
}

void Removals::withdraw_report(const RecordId& id) {
  authors_.notes.set("not removed " + join_path(writer_.path(), id.file_name()), {}, {});
}

void Removals::delay(PendingChange removal) {
  const RecordId id = removal.id;
  removal.due = writer_.root().os().now() + delay_;
  removal.due_on_removal_clock = flusher_.removal_clock().now() + delay_;
  if (!overlay_.put(std::move(removal), 0))
    throw Error(EBUSY, id.file_name() + " was saved while it was being removed");
  ++authors_.removals;
  flusher_.wake();
  notice_change(id);  // Its event may have come before there was a removal to cancel.
}

void Removals::remove_moved(const Caller& caller, const RecordId& id, const ContentPtr& moved,
                            const std::string& collection, const OperationPtr& operation) {
  const Outcome outcome =
      commit(caller, {id, Remove{}, Expected::exactly(Version::of(moved)), {operation, collection}});
  if (const auto* conflict = std::get_if<Conflict>(&outcome); conflict != nullptr && conflict->stored)
    throw Error(EBUSY, "changed while it was being moved, and so stays here too");
  const Site site = writer_.current()->site();
  authors_.holdings.removed(authors_.holdings.process(CallerId::of(caller)),
                            HoldKeys::of(site.collection, id).record, {HeldVersion::of(moved, site.state)});
}

void Removals::move_to_state(const Caller& caller, const RecordId& id, const std::string& state) {
  flusher_.flush_saves(caller);
  const std::string queue = writer_.current()->site().collection;
  authors_.operations.run(caller, {OperationTracker::Change::Kind::kSave, queue, id},
                          [&](const OperationPtr& operation) {
                            const Mutation move{id, MoveToState{state}, Expected::any_version(), {operation}};
                            if (overlay_.find(id) || std::holds_alternative<Conflict>(commit(caller, move)))
                              throw Error(ENOENT, "job " + id.text() + " has left " + writer_.path());
                          });
  const ProcessPtr mover = authors_.holdings.process(CallerId::of(caller));
  const HoldKey key = HoldKeys::of(queue, id).record;
  if (state == layout::kJobStates.back()) {
    authors_.holdings.finished_job(mover, key);
  } else {
    authors_.holdings.moved_job(mover, key, state);
  }
}

void Removals::notice_change(const RecordId& id) {
  const auto change = overlay_.find(id);
  if (!change || !change->is_removal() || !change->base) return;
  if (const auto stored = writer_.current()->stat(id);
      stored && !stored->same_bytes(change->base->stat) && overlay_.cancel_removal(id))
    report_overtaken(id);
}

void Removals::notice_changes(FunctionRef<bool(const RecordId&)> doubtful) {
  for (const PendingChange& change :
       overlay_.select([&](const PendingChange& each) { return each.is_removal() && doubtful(each.id); }))
    notice_change(change.id);
}

}  // namespace storhfs
