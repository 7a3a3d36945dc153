#include <fmt/format.h>

#include "engine/backup/limits.h"
#include "engine/collection/discreet_reason.h"
#include "engine/os/access.h"
#include "engine/os/temporary_file.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/named_records.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

class RestoreTask final : public Task {
 public:
  RestoreTask(Store& store, std::unique_ptr<BulkTarget> target, RestoreWriter::Setting setting,
              const Presentation& presentation, TaskOutput& output, const RestoreFromRequest& request)
      : Task(output),
        store_(store),
        target_(std::move(target)),
        setting_(setting),
        request_{request.choices, request.operand().path,
                 request.choices.is_as_stored ? Presentation() : presentation, target_->max_record_size()},
        is_dry_run_(request.only_reads()),
        spool_(std::make_shared<File>(make_temporary_file(store.os(), "the copy of the source"))) {
    if (request_.only) sort_unique(*request_.only);
  }

  [[nodiscard]] bool wants_input() const override { return !source_; }
  void add_input(std::string_view bytes) override {
    if (!source_) spool_->write_at(std::exchange(spooled_, spooled_ + bytes.size()), bytes);
  }
  void end_input(const std::string& /*problem*/) override {
    if (!source_) source_.emplace(spool_);
  }

  [[nodiscard]] Resources footprint() const override {
    std::size_t records = 0;
    if (source_) {
      for (const auto& [path, directory] : source_->directories()) records += directory.records.size();
    }
    return {.memory = records * (sizeof(RestoreSource::Record) + sizeof(DirectoryPlan::Write)),
            .descriptors = 1,
            .temporary_space = spooled_};
  }

  Progress step(const Caller& caller) override {
    if (!source_) return Progress::kGoesOn;
    if (!plan_) {
      // storh has no limit. Ours stays for those who might only want to use up the daemon's memory.
      if (request_.is_as_stored && needs_no_check(caller))
        request_.max_record_size = std::max(request_.max_record_size, backup_limits::kLargestCopy);
      if (!is_dry_run_) target_->settle(caller, request_.path);
      source_->guard_top(caller, request_.rights_above, store_.root(), request_.path);
      begin(caller, *source_, plan_.emplace(RestorePlan::of(caller, store_, *source_, request_)));
      return Progress::kGoesOn;
    }
    if (!writer_ || writer_->is_done()) {
      report();
      return Progress::kDone;
    }
    try {
      const RestoreWriter::Remarks remarks = writer_->step(caller);
      tell(remarks.problems, remarks.warnings);
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      output().complain(reason_for(caller, store_.root(), error));
      stop();
      return Progress::kDone;
    }
    output().progress(sum_of(writer_->counts()), sum_of(planned_));
    return Progress::kGoesOn;
  }

  void stop() override {
    if (writer_ && writer_->is_done()) {
      report();
      return;
    }
    if (writer_) report();
    output().complain(writer_ ? "the restore is unfinished; run the same command again to finish it"
                              : "stopped before anything was changed");
    output().fail();
  }

 private:
  static std::uint64_t sum_of(const RestoreWriter::Counts& counts) {
    return counts.added + counts.changed + counts.removed;
  }

  void tell(const std::vector<RestoreProblem>& problems, const std::vector<RestoreProblem>& warnings) {
    for (const RestoreProblem& warning : warnings) output().complain("warning: " + warning.text());
    for (const RestoreProblem& problem : problems) {
      output().complain(problem.text());
      output().fail();
      problems_.push_back({problem.path, problem.reason});
    }
  }

  void count(const DirectoryPlan& directory) {
    const auto foretell = [&](std::string_view verb, const std::string& name) {
      if (is_dry_run_)
        output().answer<RestoreFromRequest>(Foretold{std::string(verb), join_path(directory.path, name)});
    };
    if (directory.first_description || directory.last_description) {
      ++descriptions_;
      foretell(directory.is_new ? "add" : "change", std::string(kDescriptionName));
    }
    planned_.removed += directory.removals.size();
    for (const RecordId& id : directory.removals) foretell("remove", id.file_name());
    for (const DirectoryPlan::Write& write : directory.writes) {
      if (write.only_moves) {
        foretell("reorder", write.record->id.file_name());
        continue;
      }
      ++(write.is_new ? planned_.added : planned_.changed);
      foretell(write.is_new ? "add" : "change", write.record->id.file_name());
    }
    if (directory.is_to_go()) foretell("remove", "");
  }

  void begin(const Caller& caller, const RestoreSource& source, const RestorePlan& plan) {
    tell(plan.problems, plan.problems.empty() ? plan.warnings : std::vector<RestoreProblem>());
    if (!plan.problems.empty()) {
      output().complain(fmt::format("{}, so nothing was changed", counted(plan.problems.size(), "problem")));
      return;
    }
    for (const RestoreProblem& skipped : plan.left_out) {
      output().complain("left out " + skipped.text());
      left_out_.push_back({skipped.path, skipped.reason});
    }
    for (const std::string& queue : plan.queues_left_alone) {
      output().complain(
          fmt::format("left the queue {} alone, since old jobs would run again; --queues restores it",
                      shown_path(queue)));
      if (is_at_or_below(request_.path, queue) && plan.directories.empty()) output().fail();
    }
    for (const DirectoryPlan& directory : plan.directories) count(directory);
    if (!is_dry_run_) writer_.emplace(caller, *target_, source, request_, plan, setting_);
  }

  void report() const {
    if (!plan_) return;
    const RestoreWriter::Counts counts = writer_ ? writer_->counts() : planned_;
    const bool is_recorded =
        writer_ && sum_of(counts) + descriptions_ > 0 && store_.workspace().history().settings().is_on();
    output().answer<RestoreFromRequest>(RestoreFromRequest::Summary{
        counts.added, counts.changed, counts.removed, plan_->unchanged, descriptions_,
        plan_->queues_left_alone, problems_, left_out_, plan_->problems.empty(),
        is_recorded ? std::optional(writer_->operation().id) : std::nullopt});
  }

  Store& store_;
  std::unique_ptr<BulkTarget> target_;
  RestoreWriter::Setting setting_;
  RestoreRequest request_;
  bool is_dry_run_;
  std::shared_ptr<File> spool_;
  std::uint64_t spooled_ = 0;
  std::optional<RestoreSource> source_;
  std::optional<RestorePlan> plan_;
  std::optional<RestoreWriter> writer_;
  RestoreWriter::Counts planned_;
  std::uint64_t descriptions_ = 0;
  std::vector<RestoreFromRequest::Problem> problems_;
  std::vector<RestoreFromRequest::Problem> left_out_;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const RestoreFromRequest& request) {
  const Volume& volume = context.services.volume();
  const std::string& path = request.operand().path;
  const NamedPlace place = NamedPlace::of(context.caller, *context.services.top, path, path);
  if (place.view || place.directory->volume().saves == nullptr)
    throw Error(EINVAL, path + " is no directory of the store");
  return std::make_unique<RestoreTask>(volume.store, std::make_unique<MountedTarget>(context.services),
                                       RestoreWriter::Setting::kLive, volume.presentation, context.output,
                                       request);
}

TaskPtr start_task(Store& store, RestoreWriter::Setting setting, TaskOutput& output,
                   const RestoreFromRequest& request) {
  return std::make_unique<RestoreTask>(
      store, std::make_unique<BulkTarget>(store.workspace(), WriteOptions().max_record_size), setting,
      Presentation(), output, request);
}

}  // namespace storhfs
