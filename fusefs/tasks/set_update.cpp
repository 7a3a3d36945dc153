#include "fusefs/tasks/set_update.h"

#include "engine/format/layout.h"
#include "engine/os/access.h"

namespace storhfs {

using UpdateResult = RecordUpdate::Result;

SetUpdate::SetUpdate(const Caller& caller, const RecordSet& set, const FieldChanges& changes)
    : caller_(caller),
      view_(set.view),
      changes_(changes),
      saves_(set.view.directory().saves()),
      engine_(saves_.writer.current()) {}

void SetUpdate::refuse(RecordUpdate& update, const Error& error) const {
  update = {update.id, UpdateResult::kRefused, reason_for(caller_, saves_.writer.root(), error)};
}

RecordUpdate SetUpdate::plan(const RecordId& id) {
  RecordUpdate update{id, UpdateResult::kLeftTheView};
  try {
    if (!needs_no_check(caller_)) engine_->require_read(caller_, id);
    const auto pending = saves_.overlay.find(id);
    const ContentPtr stored = pending ? pending->content : engine_->read(id);
    if (!stored) return update;
    saves_.pipeline.require_size(stored->stat().size);
    const std::string before = stored->read_all();
    const WallTime now = saves_.writer.root().os().wall_time();
    if (!view_.query().admits_mtime(stored->stat().mtime, now) || !view_.query().admits(id, before, now))
      return update;
    std::string after = changes_.applied_to(before);
    if (after == before) return {id, UpdateResult::kNeedless};
    if (!needs_no_check(caller_)) engine_->require_write(caller_, id);
    saves_.pipeline.require_size(after.size());
    engine_->check_schema(after, [&] { return ContentPtr(stored); });
    update.result = UpdateResult::kChanged;
    update.mutation = {id, Put{.bytes = std::move(after), .job_rule = JobRule::kHere},
                       Expected::exactly(Version::of(stored))};
  } catch (const Error& error) {
    refuse(update, error);
  }
  return update;
}

std::vector<RecordUpdate> SetUpdate::plan_batch(std::span<const RecordId> ids) {
  constexpr std::size_t kMostRecords = 400;
  constexpr std::size_t kMostBytes = std::size_t{2} << 20U;
  // Each commit writes the pending jobs behind its own again, so many small ones would fill the disk.
  const std::size_t scale = engine_->site().state == layout::kJobStates.front() ? 256 : 1;
  std::vector<RecordUpdate> updates;
  for (std::size_t bytes = 0;
       updates.size() < std::min(ids.size(), scale * kMostRecords) && bytes < scale * kMostBytes;) {
    caller_.stop_if_interrupted();
    const RecordUpdate& update = updates.emplace_back(plan(ids[updates.size()]));
    if (update.mutation) bytes += std::get<Put>(update.mutation->action).bytes.size();
  }
  return updates;
}

std::vector<RecordUpdate> SetUpdate::check(std::span<const RecordId> ids, ClaimedValues& claimed) {
  std::vector<RecordUpdate> updates = plan_batch(ids);
  for (RecordUpdate& update : updates) {
    try {
      const auto mutation = std::exchange(update.mutation, std::nullopt);
      if (!mutation) continue;
      if (engine_->site().state == layout::kJobStates.back())
        throw Error(EBADMSG, "a job that is done keeps no payload");
      for (const UniqueClaim& claim : engine_->check(update.id, std::get<Put>(mutation->action).bytes)) {
        if (!changes_.sets(claim.field)) continue;
        const RecordId& first =
            claimed.try_emplace({saves_.writer.path(), claim.field, claim.key}, update.id).first->second;
        if (claim.holder || first != update.id) throw claim.clash_with(claim.holder.value_or(first));
      }
    } catch (const Error& error) {
      refuse(update, error);
    }
  }
  return updates;
}

void SetUpdate::commit(const Caller& holder, std::span<RecordUpdate> updates, const OperationPtr& operation) {
  std::vector<RecordUpdate*> open;
  std::vector<Mutation> mutations;
  std::vector<RecordId> ids;
  for (RecordUpdate& update : updates) {
    // A write would cancel a pending removal.
    if (!update.mutation || saves_.overlay.find(update.id)) continue;
    open.push_back(&update);
    ids.push_back(update.id);
    mutations.push_back(std::move(*update.mutation));
    mutations.back().provenance.operation = operation;
  }
  if (open.empty()) return;
  std::vector<Outcome> outcomes;
  try {
    outcomes = saves_.writer.commit(holder, mutations);
  } catch (const Error& error) {
    const Error in_doubt(error.code(),
                         std::string(error.what()) + "; the record may or may not have changed");
    outcomes.assign(open.size(), Refused{std::make_exception_ptr(in_doubt)});
  }
  saves_.overlay.announce(ids, Overlay::Listing::kAsTheStoreSays);
  for (std::size_t number = 0; number < open.size(); ++number) {
    if (std::holds_alternative<Conflict>(outcomes[number])) continue;
    try {
      require_success(outcomes[number]);
      const bool has_changed = std::holds_alternative<Applied>(outcomes[number]);
      *open[number] = {ids[number], has_changed ? UpdateResult::kChanged : UpdateResult::kNeedless,
                       warning_of(outcomes[number])};
    } catch (const Error& error) {
      refuse(*open[number], error);
    }
  }
}

std::vector<RecordUpdate> SetUpdate::write(std::span<const RecordId> ids, const OperationPtr& operation) {
  std::vector<RecordUpdate> updates = plan_batch(ids);
  const auto is_open = [](const RecordUpdate& update) { return update.mutation.has_value(); };
  if (std::ranges::none_of(updates, is_open)) return updates;
  const CallerWithLock holder(caller_, saves_.writer.lock(caller_));
  saves_.flusher.flush_saves(holder);
  commit(holder, updates, operation);
  // What has changed since it was planned is planned again, now that the application cannot write.
  for (RecordUpdate& update : updates) {
    if (is_open(update)) update = plan(update.id);
  }
  commit(holder, updates, operation);
  for (RecordUpdate& update : updates) {
    if (is_open(update)) refuse(update, Error(EBUSY, "someone else is changing it through the mount"));
  }
  return updates;
}

}  // namespace storhfs
