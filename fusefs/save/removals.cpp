#include "fusefs/save/removals.h"

namespace storhfs {
namespace {

Error record_is_gone(const RecordId& id) { return {ENOENT, id.file_name() + " is gone"}; }

}  // namespace

Outcome Removals::commit(const Caller& caller, Mutation mutation) {
  Outcome outcome;
  authors_.operations.run(caller, [&](const OperationPtr& operation) {
    mutation.provenance.operation = operation;
    outcome = writer_.commit(caller, mutation);
  });
  ++authors_.removals;
  overlay_.announce({mutation.id}, Overlay::Listing::kAsTheStoreSays);
  if (!std::holds_alternative<Conflict>(outcome)) require_success(outcome);
  return outcome;
}

void Removals::remove(const Caller& caller, const RecordId& id, const Presentation& presentation,
                      FunctionRef<void(const Content&)> before, Bases::Removal removal) {
  if (const auto change = overlay_.find(id); change && !change->is_removal()) flusher_.flush_saves(caller);
  if (overlay_.find(id)) throw record_is_gone(id);
  const auto engine = writer_.current();
  engine->require_sound();
  if (!engine->stat(id)) throw record_is_gone(id);

  const bool at_once = delay_ == Duration::zero();
  const CallerWithLock remover(caller, at_once ? writer_.lock(caller) : nullptr);
  const PendingNotice::Posted notice = at_once ? nullptr : engine->notice().post();
  const ContentPtr stored = engine->read(id);
  if (!stored) throw record_is_gone(id);
  const ContentPtr shown = presentation.content_of(stored);
  before(*shown);
  authors_.bases.removed(caller.thread(), Bases::key_of(writer_.path(), id), shown, removal);
  if (at_once) {
    commit(remover, {id, Remove{}, Expected::exactly(Version::of(stored))});
  } else {
    authors_.operations.run(caller,
                            [&](const OperationPtr& operation) { delay(id, stored, notice, operation); });
  }
}

void Removals::delay(const RecordId& id, const ContentPtr& stored, const PendingNotice::Posted& notice,
                     const OperationPtr& operation) {
  if (!overlay_.put({.id = id,
                     .base = Version::of(stored),
                     .notice = notice,
                     .due = writer_.root().os().now() + delay_,
                     .provenance = writer_.acknowledge(operation),
                     .due_on_removal_clock = flusher_.removal_clock().now() + delay_},
                    0))
    throw Error(EBUSY, id.file_name() + " was saved while it was being removed");
  ++authors_.removals;
  flusher_.wake();
  notice_change(id);  // Its event may have come before there was a removal to cancel.
}

void Removals::remove_moved(const Caller& caller, const RecordId& id, const ContentPtr& moved,
                            const std::string& collection) {
  const Outcome outcome =
      commit(caller, {id, Remove{}, Expected::exactly(Version::of(moved)), {.counterpart = collection}});
  if (const auto* conflict = std::get_if<Conflict>(&outcome); conflict != nullptr && conflict->stored)
    throw Error(EBUSY, "changed while it was being moved, and so stays here too");
}

void Removals::move_to_state(const Caller& caller, const RecordId& id, const std::string& state) {
  flusher_.flush_saves(caller);
  if (overlay_.find(id) ||
      std::holds_alternative<Conflict>(commit(caller, {id, MoveToState{state}, Expected::any_version()})))
    throw Error(ENOENT, "job " + id.text() + " has left " + writer_.path());
}

void Removals::notice_change(const RecordId& id) {
  const auto change = overlay_.find(id);
  if (!change || !change->is_removal() || !change->base) return;
  if (const auto stored = writer_.current()->stat(id); stored && !stored->same_bytes(change->base->stat))
    overlay_.cancel_removal(id);
}

void Removals::notice_changes(FunctionRef<bool(const RecordId&)> doubtful) {
  for (const PendingChange& change :
       overlay_.select([&](const PendingChange& each) { return each.is_removal() && doubtful(each.id); }))
    notice_change(change.id);
}

}  // namespace storhfs
