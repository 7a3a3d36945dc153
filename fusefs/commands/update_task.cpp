#include <fmt/format.h>

#include "engine/bulk/update/update.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/named_records.h"

namespace storhfs {
namespace {

std::vector<Update::Records> records_to_update(const TaskContext& context, const UpdateRequest& request) {
  std::vector<Update::Records> all;
  for (RecordSet& set : named_records(context.caller, context.services, request.operands)) {
    std::ignore = set.view.volume().writable();
    all.push_back({set.path(), set.view.query(), std::move(set.ids)});
  }
  return all;
}

class UpdateTask final : public Task {
 public:
  UpdateTask(const TaskContext& context, const UpdateRequest& request)
      : Task(context.output),
        target_(context.services),
        operation_(Operation::start(target_.root().os().wall_time(), context.caller.uid(), "storhfs update")),
        is_dry_run_(request.only_reads()),
        update_(target_, records_to_update(context, request), FieldChanges::of(request.set, request.unset),
                operation_, std::bind_front(&UpdateTask::count, this)),
        summary_{.records = update_.size()} {}

  Progress step(const Caller& caller) override {
    if (!update_.is_pass_over()) {
      update_.step(caller);
      output().progress(seen() + (update_.is_writing() ? summary_.records : 0),
                        summary_.records * (is_dry_run_ ? 1 : 2));
    } else if (!update_.is_writing() && !is_dry_run_ && summary_.refused == 0) {
      update_.begin_writing();
      summary_ = {.records = summary_.records};
    } else {
      report();
      return Progress::kDone;
    }
    return Progress::kGoesOn;
  }

  void stop() override {
    report();
    output().fail(update_.is_writing()
                      ? fmt::format("stopped with {} to go", counted(summary_.records - seen(), "record"))
                      : "stopped before anything was changed");
  }

  [[nodiscard]] Resources footprint() const override {
    return {.memory = (summary_.records * sizeof(RecordId)) + update_.batch_bytes()};
  }

 private:
  [[nodiscard]] std::uint64_t seen() const {
    return summary_.changed + summary_.needless + summary_.left_view + summary_.refused;
  }

  void count(const std::string& directory, const RecordId& id, Update::Result result,
             const std::string& remark) {
    const std::string path = join_path(directory, id.file_name());
    switch (result) {
      case Update::Result::kChanged:
        ++summary_.changed;
        if (is_dry_run_) output().answer<UpdateRequest>(Foretold{"update", path});
        if (!remark.empty() && std::exchange(last_warning_, remark) != remark)
          output().complain(fmt::format("warning: {}: {}", path, remark));
        break;
      case Update::Result::kNeedless:
        ++summary_.needless;
        break;
      case Update::Result::kLeftTheView:
        ++summary_.left_view;
        break;
      case Update::Result::kRefused:
        if (++summary_.refused > task_limits::kMostNamed) break;
        output().complain(fmt::format("{}: {}", path, remark));
        summary_.problems.push_back({directory, id, remark});
    }
  }

  void report() const {
    UpdateRequest::Summary summary = summary_;
    summary.has_passed = update_.is_writing() || (is_dry_run_ && summary.refused == 0);
    if (!summary.has_passed) summary.changed = 0;
    if (update_.is_writing() && summary.changed > 0) summary.operation = operation_->id;
    if (summary.refused > 0)
      output().fail(fmt::format("{} cannot be updated{}", counted(summary.refused, "record"),
                                update_.is_writing() ? " any more" : ", so nothing was changed"));
    output().answer<UpdateRequest>(std::move(summary));
  }

  MountedTarget target_;
  OperationPtr operation_;
  bool is_dry_run_;
  Update update_;
  UpdateRequest::Summary summary_;
  std::string last_warning_;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const UpdateRequest& request) {
  return std::make_unique<UpdateTask>(context, request);
}

}  // namespace storhfs
