#include "fusefs/commands/answers.h"

#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/record_diff.h"
#include "engine/json/json_error.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/commands/named_records.h"

namespace storhfs {
namespace {

class AnswerTask final : public Task {
 public:
  AnswerTask(const Volume& volume, TaskRequest answer) : volume_(volume), answer_(std::move(answer)) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    kernel_wait_.pass(caller, volume_);
    output.write(answer_.bytes());
    return Progress::kDone;
  }

 private:
  const Volume& volume_;
  TaskRequest answer_;
  KernelWait kernel_wait_;
};

void add_pending_removals(const Caller& caller, DirectoryNode& directory, TaskRequest& answer) {
  Saves* all = directory.volume().saves;
  if (all == nullptr) return;
  for (DirectorySaves* saves : all->at_and_below(directory.watched().path())) {
    for (const PendingChange& change :
         saves->overlay.select([](const PendingChange& each) { return each.is_removal(); })) {
      if (may_access(caller, saves->writer.root(), saves->writer.current()->backing_path(change.id), R_OK))
        answer.set("removed", join_path(saves->writer.path(), change.id.file_name()));
    }
  }
}

Outcome save_edited(const Caller& caller, DirectoryNode& directory, const RecordId& id,
                    const TaskRequest& request) {
  DirectorySaves& saves = directory.saves();
  saves.pipeline.require_write(caller, id);
  directory.names().require_access(caller, id, R_OK);
  const NameLocks::Held held = saves.lock_name(id);
  const auto base = request.find("base");
  if (base.has_value() != (saves.pipeline.current(id) != nullptr))
    throw Error(EBUSY, base ? "the record has been deleted" : "the record exists");
  Put put{.bytes = request.find("text").value_or(""),
          .job_rule = base ? JobRule::kHere : JobRule::kNotElsewhere,
          .presentation = Presentation::pretty()};
  saves.pipeline.require_size(put.bytes.size());
  saves.writer.current()->check_format(id, put.bytes);
  // With the lock, it also shares its commit with nobody.
  const CallerWithLock editor(caller, saves.writer.lock(caller));
  if (request.has("done") && saves.pipeline.find(id).state == layout::kJobStates.back())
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

std::unique_ptr<Task> make_locate_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request) {
  services.volume().writable().settle(caller);
  const std::string path = request.find("path").value_or("");
  const bool is_record = id_in_any_presentation(base_name(path)).has_value();
  const NamedPlace place = NamedPlace::of(caller, services.top, is_record ? parent_path(path) : path,
                                          request.find("given").value_or(path));
  TaskRequest answer;
  answer.set("root", place.directory->store().path());
  answer.set("directory", join_path(place.directory->watched().path(), place.missing));
  if (!place.missing.empty()) answer.set("missing");
  if (place.directory->volume().saves == nullptr) answer.set("snapshot");
  if (is_record || place.view) {
    answer.set("some");
    for (const RecordSet& set : named_records(caller, services, request)) {
      for (const RecordId& id : set.ids) answer.set("id", id.text());
    }
  }
  add_pending_removals(caller, *place.directory, answer);
  return std::make_unique<AnswerTask>(services.volume(), std::move(answer));
}

std::unique_ptr<Task> make_list_task(const Caller& caller, const TaskServices& services,
                                     const TaskRequest& request) {
  TaskRequest answer;
  for (const RecordSet& set : named_records(caller, services, request)) {
    std::ignore = set.view.volume().writable();
    for (const RecordId& id : set.ids) answer.set("record", join_path(set.path(), id.file_name()));
  }
  return std::make_unique<AnswerTask>(services.volume(), std::move(answer));
}

std::unique_ptr<Task> make_refusal_task(const Caller& caller, const TaskServices& services,
                                        const TaskRequest& request) {
  Saves& saves = services.volume().writable();
  const std::string name = request.find("name").value_or("");
  RefusedEdit edit = saves.refusals().edit_of(caller, name);
  TaskRequest answer;
  answer.set("reason", saves.refusals().reason_of(caller, name));
  const std::string directory(parent_path(edit.path));
  if (const auto id = RecordId::from_file_name(base_name(edit.path)); id && may_be_state(directory)) {
    const std::string state = saves.of(directory).pipeline.find(*id).state;
    if (state == layout::kJobStates.back()) {
      answer.set("done");
    } else if (!state.empty()) {
      edit.path = join_path(join_path(parent_path(directory), state), id->file_name());
    }
  }
  answer.set("edit", edit.bytes());
  return std::make_unique<AnswerTask>(services.volume(), std::move(answer));
}

std::unique_ptr<Task> make_save_task(const Caller& caller, const TaskServices& services,
                                     const TaskRequest& request) {
  const std::string path = request.find("path").value_or("");
  const auto id = RecordId::from_file_name(base_name(path));
  const NamedPlace place = NamedPlace::of(caller, services.top, parent_path(path), path);
  if ((!id && base_name(path) != kDescriptionName) || !place.missing.empty())
    throw Error(ENOENT, path + " is in no directory of the store");
  TaskRequest answer;
  try {
    if (!id) {
      save_description(caller, *place.directory, request.find("text").value_or(""));
    } else if (const std::string warning = warning_of(save_edited(caller, *place.directory, *id, request));
               !warning.empty()) {
      answer.set("warning", warning);
    }
    if (const auto mended = request.find("mends"))
      services.volume().writable().refusals().remove_if(
          caller, [&](const Refusal& each) { return each.name == *mended; });
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    answer.set("refusal", reason_for(caller, place.directory->store().root(), error));
    if (const auto* content = dynamic_cast<const ContentError*>(&error)) {
      answer.set("line", std::to_string(content->position().line));
      answer.set("column", std::to_string(content->position().column));
    }
  }
  return std::make_unique<AnswerTask>(services.volume(), std::move(answer));
}

}  // namespace storhfs
