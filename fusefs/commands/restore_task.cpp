#include "fusefs/commands/restore_task.h"

#include <fmt/format.h>

#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/change_text.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/named_records.h"

namespace storhfs {
namespace {

RestoreRequest restore_request(const TaskRequest& request, Presentation presentation,
                               std::uint64_t max_record_size) {
  return {.path = request.find("directory").value_or(""),
          .only = request.ids(),
          .deletes = request.has("delete"),
          .restores_queues = request.has("queues"),
          .presentation = std::move(presentation),
          .max_record_size = max_record_size};
}

class RestoreTask final : public Task {
 public:
  RestoreTask(Store& store, std::unique_ptr<BulkTarget> target, RestoreWriter::Setting setting,
              RestoreRequest wanted, const TaskRequest& request, std::shared_ptr<const File> source)
      : store_(store),
        target_(std::move(target)),
        setting_(setting),
        request_(std::move(wanted)),
        source_(std::move(source)),
        is_dry_run_(request.has("dry-run")),
        as_json_(request.has("json")) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    if (!plan_) {
      if (!is_dry_run_) target_->settle(caller, request_.path);
      begin(caller, plan_.emplace(RestorePlan::of(caller, store_, source_, request_)), output);
      return Progress::kGoesOn;
    }
    if (!writer_ || writer_->is_done()) {
      report(output);
      return Progress::kDone;
    }
    try {
      const RestoreWriter::Remarks remarks = writer_->step(caller);
      tell(remarks.problems, remarks.warnings, output);
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      output.complain(reason_for(caller, store_.root(), error));
      stop(output);
      return Progress::kDone;
    }
    output.progress(sum_of(writer_->counts()), sum_of(planned_));
    return Progress::kGoesOn;
  }

  void stop(TaskOutput& output) override {
    if (writer_ && writer_->is_done()) {
      report(output);
      return;
    }
    if (writer_) report(output);
    output.complain(writer_ ? "the restore is unfinished; run the same command again to finish it"
                            : "stopped before anything was changed");
    output.fail();
  }

 private:
  static std::uint64_t sum_of(const RestoreWriter::Counts& counts) {
    return counts.added + counts.changed + counts.removed;
  }

  void tell(const std::vector<RestoreProblem>& problems, const std::vector<RestoreProblem>& warnings,
            TaskOutput& output) {
    for (const RestoreProblem& warning : warnings) output.complain("warning: " + warning.text());
    for (const RestoreProblem& problem : problems) {
      output.complain(problem.text());
      output.fail();
      problems_.push_back({{"path", shown_path(problem.path)}, {"reason", problem.reason}});
    }
  }

  void count(const DirectoryPlan& directory, TaskOutput& output) {
    const auto foretell = [&](std::string_view verb, const std::string& name) {
      if (is_dry_run_ && !as_json_)
        output.line(fmt::format("would {} {}", verb, join_path(directory.path, name)));
    };
    if (directory.first_description || directory.last_description) {
      ++descriptions_;
      foretell(directory.is_new ? "add" : "change", std::string(kDescriptionName));
    }
    planned_.removed += directory.removals.size();
    for (const RecordId& id : directory.removals) foretell("remove", id.file_name());
    for (const DirectoryPlan::Write& write : directory.writes) {
      ++(write.is_new ? planned_.added : planned_.changed);
      foretell(write.is_new ? "add" : "change", write.record->id.file_name());
    }
    if (directory.is_to_go()) foretell("remove", "");
  }

  void begin(const Caller& caller, const RestorePlan& plan, TaskOutput& output) {
    tell(plan.problems, plan.problems.empty() ? plan.warnings : std::vector<RestoreProblem>(), output);
    if (!plan.problems.empty()) {
      output.complain(fmt::format("{}, so nothing was changed", counted(plan.problems.size(), "problem")));
      return;
    }
    for (const std::string& queue : plan.queues_left_alone) {
      output.complain(
          fmt::format("left the queue {} alone, since old jobs would run again; --queues restores it",
                      shown_path(queue)));
      if (is_at_or_below(request_.path, queue) && plan.directories.empty()) output.fail();
    }
    for (const DirectoryPlan& directory : plan.directories) count(directory, output);
    if (!is_dry_run_) writer_.emplace(caller, *target_, source_, request_, plan, setting_);
  }

  void report(TaskOutput& output) const {
    if (!plan_) return;
    const RestoreWriter::Counts counts = writer_ ? writer_->counts() : planned_;
    const bool is_recorded =
        writer_ && sum_of(counts) + descriptions_ > 0 && store_.workspace().history().settings().is_on();
    const std::string operation = is_recorded ? text_of(writer_->operation().id) : "";
    if (as_json_) {
      output.write(json_text({{"dry_run", is_dry_run_},
                              {"added", counts.added},
                              {"changed", counts.changed},
                              {"removed", counts.removed},
                              {"unchanged", plan_->unchanged},
                              {"descriptions", descriptions_},
                              {"queues_left_alone", plan_->queues_left_alone},
                              {"problems", problems_},
                              {"op", is_recorded ? TaskJson(operation) : TaskJson()}}) +
                   '\n');
    } else if (plan_->problems.empty()) {
      output.line(
          fmt::format("{}{} added, {} changed, {} removed, {} unchanged{}{}", is_dry_run_ ? "dry run: " : "",
                      counted(counts.added, "record"), counts.changed, counts.removed, plan_->unchanged,
                      descriptions_ > 0 ? ", " + counted(descriptions_, "description") + " saved" : "",
                      is_recorded ? ", as operation " + operation : ""));
    }
  }

  Store& store_;
  std::unique_ptr<BulkTarget> target_;
  RestoreWriter::Setting setting_;
  RestoreRequest request_;
  RestoreSource source_;
  bool is_dry_run_;
  bool as_json_;
  std::optional<RestorePlan> plan_;
  std::optional<RestoreWriter> writer_;
  RestoreWriter::Counts planned_;
  std::uint64_t descriptions_ = 0;
  TaskJson problems_ = TaskJson::array();
};

}  // namespace

std::unique_ptr<Task> make_restore_task(const Caller& caller, const TaskServices& services,
                                        const TaskRequest& request, std::shared_ptr<const File> source) {
  const Volume& volume = services.volume();
  RestoreRequest wanted =
      restore_request(request, volume.presentation, volume.writable().options().max_record_size);
  const NamedPlace place = NamedPlace::of(caller, services.top, wanted.path, wanted.path);
  if (place.view || place.directory->volume().saves == nullptr)
    throw Error(EINVAL, wanted.path + " is no directory of the store");
  return std::make_unique<RestoreTask>(
      volume.store, std::make_unique<MountedTarget>(volume.store, volume.writable()),
      RestoreWriter::Setting::kLive, std::move(wanted), request, std::move(source));
}

std::unique_ptr<Task> make_restore_task(Store& store, RestoreWriter::Setting setting,
                                        const TaskRequest& request, std::shared_ptr<const File> source) {
  return std::make_unique<RestoreTask>(
      store, std::make_unique<BulkTarget>(store.workspace(), WriteOptions().max_record_size), setting,
      restore_request(request, {}, WriteOptions().max_record_size), request, std::move(source));
}

}  // namespace storhfs
