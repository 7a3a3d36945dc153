#include "engine/collection/discreet_reason.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/record_diff.h"
#include "engine/json/json_error.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/commands/named_records.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

void add_pending_removals(const Caller& caller, DirectoryNode& directory, LocateRequest::Answer& answer) {
  Saves* all = directory.volume().saves;
  if (all == nullptr) return;
  for (const auto& saves : all->at_and_below(directory.watched().path())) {
    for (const PendingChange& change :
         saves->overlay.select([](const PendingChange& each) { return each.is_removal(); })) {
      if (may_access(caller, saves->writer.root(), saves->writer.current()->backing_path(change.id), R_OK))
        answer.removed.push_back(join_path(saves->writer.path(), change.id.file_name()));
    }
  }
}

Outcome save_edited(const Caller& caller, DirectoryNode& directory, const RecordId& id,
                    const SaveRequest& request) {
  DirectorySaves& saves = directory.saves();
  saves.pipeline.require_write(caller, id);
  directory.names().require_access(caller, id, R_OK);
  const NameLocks::Held held = saves.lock_name(id);
  const std::optional<std::string>& base = request.base;
  if (base.has_value() != (saves.pipeline.current(id) != nullptr))
    throw Error(EBUSY, base ? "the record has been deleted" : "the record exists");
  Put put{.bytes = request.text,
          .job_rule = base ? JobRule::kHere : JobRule::kNotElsewhere,
          .presentation = Presentation::pretty()};
  saves.pipeline.require_size(put.bytes.size());
  saves.writer.current()->check_format(id, put.bytes);
  // With the lock, it also shares its commit with nobody.
  const CallerWithLock editor(caller, saves.writer.lock(caller));
  if (request.may_run_again && saves.pipeline.find(id).state == layout::kJobStates.back())
    put.job_rule = JobRule::kAnywhere;
  Expected expected = Expected::anything();
  if (base) {
    put.base = std::make_shared<Content>(FileStat(), *base);
    const ContentPtr current = saves.pipeline.current(id);
    if (saves.pipeline.conflict_rule() == ConflictRule::kRefuse && current &&
        !same_record(*base, current->read_all()))
      throw Error(EBUSY, "the record has changed since it was read (conflict=refuse)");
  } else {
    expected = Expected::exactly(Version::of(saves.writer.current()->read(id)));
    saves.overlay.cancel_removal(id);
  }
  const OperationPtr operation =
      Operation::start(directory.store().os().wall_time(), caller.uid(), "storhfs edit");
  Outcome outcome = saves.pipeline.commit(editor, {id, std::move(put), expected, {operation}});
  require_success(outcome);
  return outcome;
}

void save_description(const Caller& caller, DirectoryNode& directory, const std::string& text) {
  DirectorySaves& saves = directory.saves();
  saves.pipeline.require_write(caller, std::nullopt);
  const NameLocks::Held held = saves.lock_name(std::nullopt);
  saves.pipeline.save(caller, std::nullopt, {text});
}

}  // namespace

TaskPtr start_task(const TaskContext& context, const LocateRequest& request) {
  const Caller& caller = context.caller;
  const TaskServices& services = context.services;
  const Operand& operand = request.operand();
  const bool is_record = id_in_any_presentation(base_name(operand.path)).has_value();
  const auto find = [&] {
    return NamedPlace::of(caller, *services.top, is_record ? parent_path(operand.path) : operand.path,
                          operand.given);
  };
  // Only what is pending there, since another collection's lock may be busy.
  if (const auto directory = find().directory; directory->volume().saves != nullptr)
    directory->volume().saves->settle(caller, directory->backing_path());
  const NamedPlace place = find();
  LocateRequest::Answer answer{.root = place.directory->store().path(),
                               .directory = join_path(place.directory->watched().path(), place.missing),
                               .is_missing = !place.missing.empty(),
                               .is_in_snapshot = place.directory->volume().saves == nullptr};
  if (is_record || place.view) {
    std::vector<RecordId>& ids = answer.ids.emplace();
    for (const RecordSet& set : named_records(caller, services, request.operands))
      ids.insert(ids.end(), set.ids.begin(), set.ids.end());
    sort_unique(ids);
  }
  if (place.view && place.view->presentation().is_field()) answer.field = place.view->presentation().field();
  add_pending_removals(caller, *place.directory, answer);
  context.output.answer<LocateRequest>(std::move(answer));
  return nullptr;
}

TaskPtr start_task(const TaskContext& context, const ListRequest& request) {
  ListRequest::Answer paths;
  for (const RecordSet& set : named_records(context.caller, context.services, request.operands)) {
    std::ignore = set.view.volume().writable();
    for (const RecordId& id : set.ids) paths.push_back(join_path(set.path(), id.file_name()));
  }
  context.output.answer<ListRequest>(std::move(paths));
  return nullptr;
}

TaskPtr start_task(const TaskContext& context, const RefusalRequest& request) {
  Saves& saves = context.services.volume().writable();
  RefusedEdit edit = saves.refusals().edit_of(context.caller, request.name);
  RefusalRequest::Answer answer{saves.refusals().reason_of(context.caller, request.name)};
  const std::string directory(parent_path(edit.path));
  if (const auto id = RecordId::from_file_name(base_name(edit.path)); id && may_be_state(directory)) {
    const std::string state = saves.of(directory)->pipeline.find(*id).state;
    answer.is_done_job = state == layout::kJobStates.back();
    if (!state.empty() && !answer.is_done_job)
      edit.path = join_path(join_path(parent_path(directory), state), id->file_name());
  }
  answer.edit = edit.bytes();
  context.output.answer<RefusalRequest>(std::move(answer));
  return nullptr;
}

TaskPtr start_task(const TaskContext& context, const SaveRequest& request) {
  const Caller& caller = context.caller;
  const std::string& path = request.operand().path;
  const auto id = RecordId::from_file_name(base_name(path));
  const NamedPlace place = NamedPlace::of(caller, *context.services.top, parent_path(path), path);
  if ((!id && base_name(path) != kDescriptionName) || !place.missing.empty())
    throw Error(ENOENT, path + " is in no directory of the store");
  SaveRequest::Answer answer;
  try {
    if (id) answer.warning = warning_of(save_edited(caller, *place.directory, *id, request));
    if (!id) save_description(caller, *place.directory, request.text);
    if (request.mends)
      context.services.volume().writable().refusals().remove_if(
          caller, [&](const Refusal& each) { return each.name == request.mends; });
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    answer.refusal = reason_for(caller, place.directory->store().root(), error);
    if (const auto* content = dynamic_cast<const ContentError*>(&error)) {
      answer.line = content->position().line;
      answer.column = content->position().column;
    }
  }
  context.output.answer<SaveRequest>(std::move(answer));
  return nullptr;
}

}  // namespace storhfs
