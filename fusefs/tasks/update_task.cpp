#include "fusefs/tasks/update_task.h"

#include <fmt/format.h>

#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/tasks/change_text.h"
#include "fusefs/tasks/set_update.h"

namespace storhfs {
namespace {

/// Goes over the records twice: to check them all, and then to write.
class UpdateTask final : public Task {
 public:
  UpdateTask(const Caller& caller, const TaskServices& services, const TaskRequest& request)
      : volume_(services.volume()),
        changes_(FieldChanges::of(request)),
        sets_(named_records(caller, services, request)),
        operation_(Operation::start(volume_.store.os().wall_time(), caller.uid(), "storhfs update")),
        is_dry_run_(request.has("dry-run")),
        as_json_(request.has("json")) {
    for (const RecordSet& set : sets_) {
      std::ignore = set.view.volume().writable();
      records_ += set.ids.size();
    }
  }

  Progress step(const Caller& caller, TaskOutput& output) override {
    while (set_ < sets_.size() && next_ == sets_[set_].ids.size()) {
      ++set_;
      next_ = 0;
    }
    if (set_ < sets_.size()) {
      work_on(caller, sets_[set_], output);
    } else if (pass_ == Pass::kChecking && !is_dry_run_ && counts_.refused == 0) {
      pass_ = Pass::kWriting;
      set_ = 0;
      counts_ = {};
    } else {
      kernel_wait_.pass(caller, volume_);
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

  void work_on(const Caller& caller, const RecordSet& set, TaskOutput& output) {
    SetUpdate batch(caller, set, changes_);
    const auto ids = std::span(set.ids).subspan(next_);
    const std::vector<RecordUpdate> updates =
        pass_ == Pass::kChecking ? batch.check(ids, claimed_) : batch.write(ids, operation_);
    next_ += updates.size();
    for (const RecordUpdate& update : updates) count(set.path(), update, output);
    output.progress(counts_.all() + (pass_ == Pass::kWriting ? records_ : 0),
                    records_ * (is_dry_run_ ? 1 : 2));
  }

  void count(const std::string& directory, const RecordUpdate& update, TaskOutput& output) {
    constexpr std::uint64_t kMostNamed = 100;
    const std::string path = join_path(directory, update.id.file_name());
    switch (update.result) {
      case RecordUpdate::Result::kChanged:
        ++counts_.changed;
        if (is_dry_run_ && !as_json_) output.line("would update " + path);
        if (!update.remark.empty() && std::exchange(last_warning_, update.remark) != update.remark)
          output.complain(fmt::format("warning: {}: {}", path, update.remark));
        break;
      case RecordUpdate::Result::kNeedless:
        ++counts_.needless;
        break;
      case RecordUpdate::Result::kLeftTheView:
        ++counts_.left;
        break;
      case RecordUpdate::Result::kRefused:
        if (++counts_.refused > kMostNamed) break;
        output.complain(fmt::format("{}: {}", path, update.remark));
        problems_.push_back(
            {{"collection", shown_path(directory)}, {"id", update.id.text()}, {"reason", update.remark}});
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

  const Volume& volume_;
  FieldChanges changes_;
  std::vector<RecordSet> sets_;
  OperationPtr operation_;
  bool is_dry_run_;
  bool as_json_;
  std::uint64_t records_ = 0;

  Pass pass_ = Pass::kChecking;
  /// Where the pass is: in which set, and at which of its ids.
  std::size_t set_ = 0;
  std::size_t next_ = 0;
  Counts counts_;
  ClaimedValues claimed_;
  TaskJson problems_ = TaskJson::array();
  std::string last_warning_;
  KernelWait kernel_wait_;
};

}  // namespace

std::unique_ptr<Task> make_update_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request) {
  return std::make_unique<UpdateTask>(caller, services, request);
}

}  // namespace storhfs
