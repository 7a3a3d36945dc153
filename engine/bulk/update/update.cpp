#include "engine/bulk/update/update.h"

#include "engine/collection/discreet_reason.h"
#include "engine/format/layout.h"
#include "engine/os/access.h"

namespace storhfs {

Update::Update(BulkTarget& target, std::vector<Records> records, FieldChanges changes, OperationPtr operation,
               Observer observer)
    : target_(target),
      records_(std::move(records)),
      changes_(std::move(changes)),
      operation_(std::move(operation)),
      observer_(std::move(observer)) {}

std::size_t Update::size() const {
  std::size_t count = 0;
  for (const Records& each : records_) count += each.ids.size();
  return count;
}

void Update::begin_writing() {
  is_writing_ = true;
  directory_ = 0;
  claimed_ = {};
}

void Update::refuse(const Caller& caller, const RecordId& id, const Error& error) const {
  observer_(current().path, id, Result::kRefused, reason_for(caller, target_.root(), error));
}

std::optional<Mutation> Update::plan(const Caller& caller, CollectionWriter& engine, const RecordId& id) {
  const auto leave = [&](Result result) {
    observer_(current().path, id, result, {});
    return std::nullopt;
  };
  try {
    if (!needs_no_check(caller)) engine.require_read(caller, id);
    const auto pending = target_.pending(current().path, id);
    const ContentPtr stored = pending ? *pending : engine.read(id);
    if (!stored) return leave(Result::kLeftTheView);
    require_record_size(stored->stat().size, target_.max_record_size());
    const std::string before = stored->read_all();
    const WallTime now = target_.root().os().wall_time();
    if (!current().query.admits_mtime(stored->stat().mtime, now) || !current().query.admits(id, before, now))
      return leave(Result::kLeftTheView);

    std::string after = changes_.applied_to(before);
    if (after == before) return leave(Result::kNeedless);
    if (!needs_no_check(caller)) engine.require_write(caller, id);
    require_record_size(after.size(), target_.max_record_size());
    engine.check_schema(after, [&] { return ContentPtr(stored); });
    return Mutation{id,
                    Put{.bytes = std::move(after), .job_rule = JobRule::kHere},
                    Expected::exactly(Version::of(stored)),
                    {operation_}};
  } catch (const Error& error) {
    refuse(caller, id, error);
    return std::nullopt;
  }
}

void Update::check(const Caller& caller, CollectionWriter& engine, const Mutation& mutation) {
  try {
    if (engine.site().state == layout::kJobStates.back())
      throw Error(EBADMSG, "a job that is done keeps no payload");
    for (const UniqueClaim& claim : engine.check(mutation.id, std::get<Put>(mutation.action).bytes)) {
      if (!changes_.sets(claim.field)) continue;
      if (claim.holder) throw claim.clash_with(*claim.holder);
      claimed_.claim(mutation.id, claim);
    }
    observer_(current().path, mutation.id, Result::kChanged, {});
  } catch (const Error& error) {
    refuse(caller, mutation.id, error);
  }
}

void Update::commit(const Caller& caller, BulkWriter& batch) {
  const auto plan_again_if_changed = [&](std::optional<Mutation>& mutation) {
    const RecordId id = mutation ? mutation->id : RecordId();
    try {
      const auto engine = batch.engine();
      if (mutation &&
          (target_.pending(current().path, id) || !mutation->expected.admits(Version::of(engine->read(id)))))
        mutation = plan(caller, *engine, id);
    } catch (const Error& error) {
      refuse(caller, id, error);
      mutation.reset();
    }
  };
  for (const BulkWriter::Done& done : batch.commit(caller, AfterRefusal::kGoOn, {plan_again_if_changed})) {
    try {
      require_done(done.outcome);
      const bool has_changed = std::holds_alternative<Applied>(done.outcome);
      observer_(current().path, done.id, has_changed ? Result::kChanged : Result::kNeedless,
                warning_of(done.outcome));
    } catch (const Error& error) {
      refuse(caller, done.id, error);
    }
  }
}

void Update::step(const Caller& caller) {
  BulkWriter& batch = batch_ ? *batch_ : batch_.emplace(target_, current().path);
  const std::vector<RecordId>& ids = current().ids;
  if (batch.empty() && !batch.is_locked_by(caller)) {
    const auto engine = batch.engine();
    for (const std::size_t end = std::min(ids.size(), next_ + bulk_limits::kLargestBatch);
         next_ < ids.size() && (next_ < end || !batch.empty()) && batch.has_room(); ++next_) {
      caller.stop_if_interrupted();
      auto mutation = plan(caller, *engine, ids[next_]);
      if (mutation && !is_writing_) check(caller, *engine, *mutation);
      if (mutation && is_writing_) batch.add(std::move(*mutation));
    }
  }
  commit(caller, batch);
  if (next_ < ids.size() || !batch.empty()) return;
  ++directory_;
  next_ = 0;
  batch_.reset();
}

}  // namespace storhfs
