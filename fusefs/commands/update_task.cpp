#include "fusefs/commands/update_task.h"

#include <fmt/format.h>

#include "engine/bulk/update/update.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/change_text.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/named_records.h"

namespace storhfs {
namespace {

std::vector<Update::Records> records_to_update(const Caller& caller, const TaskServices& services,
                                               const TaskRequest& request) {
  std::vector<Update::Records> all;
  for (RecordSet& set : named_records(caller, services, request)) {
    std::ignore = set.view.volume().writable();
    all.push_back({set.path(), set.view.query(), std::move(set.ids)});
  }
  return all;
}

class UpdateTask final : public Task {
 public:
  UpdateTask(const Caller& caller, const TaskServices& services, const TaskRequest& request)
      : target_(services.volume().store, services.volume().writable()),
        operation_(Operation::start(target_.root().os().wall_time(), caller.uid(), "storhfs update")),
        is_dry_run_(request.has("dry-run")),
        as_json_(request.has("json")),
        update_(target_, records_to_update(caller, services, request),
                FieldChanges::of(request.all("set"), request.all("unset")), operation_,
                [this](const std::string& path, const RecordId& id, Update::Result result,
                       const std::string& remark) { count(path, id, result, remark, *output_); }),
        records_(update_.size()) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    output_ = &output;
    if (!update_.is_pass_over()) {
      update_.step(caller);
      output.progress(counts_.all() + (pass_ == Pass::kWriting ? records_ : 0),
                      records_ * (is_dry_run_ ? 1 : 2));
    } else if (pass_ == Pass::kChecking && !is_dry_run_ && counts_.refused == 0) {
      pass_ = Pass::kWriting;
      update_.begin_writing();
      counts_ = {};
    } else {
      report(output);
      return Progress::kDone;
    }
    return Progress::kGoesOn;
  }

  void stop(TaskOutput& output) override {
    report(output);
    output.complain(pass_ == Pass::kChecking
                        ? "stopped before anything was changed"
                        : fmt::format("stopped with {} to go", counted(records_ - counts_.all(), "record")));
    output.fail();
  }

 private:
  enum class Pass : std::uint8_t { kChecking, kWriting };
  struct Counts {
    std::uint64_t changed = 0;
    std::uint64_t needless = 0;
    std::uint64_t left = 0;
    std::uint64_t refused = 0;

    [[nodiscard]] std::uint64_t all() const { return changed + needless + left + refused; }
  };

  void count(const std::string& directory, const RecordId& id, Update::Result result,
             const std::string& remark, TaskOutput& output) {
    constexpr std::uint64_t kMostNamed = 100;
    const std::string path = join_path(directory, id.file_name());
    switch (result) {
      case Update::Result::kChanged:
        ++counts_.changed;
        if (is_dry_run_ && !as_json_) output.line("would update " + path);
        if (!remark.empty() && std::exchange(last_warning_, remark) != remark)
          output.complain(fmt::format("warning: {}: {}", path, remark));
        break;
      case Update::Result::kNeedless:
        ++counts_.needless;
        break;
      case Update::Result::kLeftTheView:
        ++counts_.left;
        break;
      case Update::Result::kRefused:
        if (++counts_.refused > kMostNamed) break;
        output.complain(fmt::format("{}: {}", path, remark));
        problems_.push_back({{"collection", shown_path(directory)}, {"id", id.text()}, {"reason", remark}});
    }
  }

  void report(TaskOutput& output) const {
    const bool counts_changes = pass_ == Pass::kWriting || (is_dry_run_ && counts_.refused == 0);
    const std::uint64_t changed = counts_changes ? counts_.changed : 0;
    const bool has_written = pass_ == Pass::kWriting && changed > 0;
    if (counts_.refused > 0) {
      output.complain(fmt::format("{} cannot be updated{}", counted(counts_.refused, "record"),
                                  pass_ == Pass::kChecking ? ", so nothing was changed" : " any more"));
      output.fail();
    }
    if (as_json_) {
      output.write(json_text({{"dry_run", is_dry_run_},
                              {"records", records_},
                              {"changed", changed},
                              {"unchanged", counts_.needless},
                              {"left_view", counts_.left},
                              {"refused", counts_.refused},
                              {"problems", problems_},
                              {"op", has_written ? TaskJson(text_of(operation_->id)) : TaskJson()}}) +
                   '\n');
      return;
    }
    if (!counts_changes) return;
    std::string text =
        fmt::format("{} {}", is_dry_run_ ? "would update" : "updated", counted(changed, "record"));
    if (counts_.needless > 0) text += fmt::format(", {} needed no change", counts_.needless);
    if (counts_.left > 0) text += fmt::format(", {} had left the view", counts_.left);
    output.line(has_written ? fmt::format("{}, as operation {}", text, text_of(operation_->id)) : text);
  }

  MountedTarget target_;
  OperationPtr operation_;
  bool is_dry_run_;
  bool as_json_;
  Update update_;
  std::uint64_t records_;
  Pass pass_ = Pass::kChecking;
  Counts counts_;
  TaskJson problems_ = TaskJson::array();
  std::string last_warning_;
  TaskOutput* output_ = nullptr;
};

}  // namespace

std::unique_ptr<Task> make_update_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request) {
  return std::make_unique<UpdateTask>(caller, services, request);
}

}  // namespace storhfs
