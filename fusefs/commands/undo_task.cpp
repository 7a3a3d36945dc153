#include "fusefs/commands/undo_task.h"

#include <fmt/format.h>

#include "engine/bulk/undo/undo.h"
#include "engine/util/text.h"
#include "fusefs/commands/change_text.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/selectors.h"
#include "fusefs/commands/undo_report.h"
#include "fusefs/past/mount_history.h"

namespace storhfs {
namespace {

class UndoTask final : public Task {
 public:
  UndoTask(const Volume& volume, VisibleHistory history, UndoChoice choice, const UndoRules& rules,
           const TaskRequest& request)
      : target_(volume.store, volume.writable()),
        history_(std::move(history)),
        choice_(std::move(choice)),
        operation_(rules.operation),
        takes_one_operation_(!request.has("since")),
        report_(request),
        undo_(target_, history_, choice_.entries, rules,
              [this](const RecordUndo& undo, const std::string& warning) { tell(undo, warning, *output_); }),
        total_(undo_.left()) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    if (std::exchange(output_, &output) == nullptr) {
      for (const std::string& problem : history_.reader().problems()) output.complain("left out: " + problem);
      report_.begin(choice_.operations, output);
    } else if (undo_.left() > 0) {
      undo_.step(caller);
      output.progress(total_ - undo_.left(), total_);
    } else {
      if (has_skipped_ && takes_one_operation_) advise(caller, output);
      stop(output);
      return Progress::kDone;
    }
    return Progress::kGoesOn;
  }

  void stop(TaskOutput& output) override {
    if (unreadable_ > 0)
      output.fail(
          fmt::format("skipped {}, whose history is damaged or gone", counted(unreadable_, "record")));
    report_.end(*operation_, output);
    if (undo_.left() > 0)
      output.fail(fmt::format("stopped with {} to go; run the same command again to finish",
                              counted(undo_.left(), "record")));
  }

 private:
  void tell(const RecordUndo& undo, const std::string& warning, TaskOutput& output) {
    using enum RecordUndo::Result;
    if (undo.result == kChanged) report_.changed(undo.change, output);
    if (undo.result == kNeedless) report_.needless();
    if (undo.result == kUnreadable) ++unreadable_;
    if (!undo.reason.empty()) report_.skipped(undo.newest, undo.reason, output);
    has_skipped_ = has_skipped_ || !undo.reason.empty();
    if (!warning.empty())
      output.complain(fmt::format("warning: {} breaks the schema: {}", shown_path_of(undo.change), warning));
  }

  void advise(const Caller& caller, TaskOutput& output) {
    const Operation& chosen = *choice_.operations.front();
    const auto earlier = operation_before(caller, history_, chosen);
    output.complain(fmt::format("to try again, repeat the command or give --op {}{}", text_of(chosen.id),
                                earlier ? "; to go further back, give --op " + text_of(*earlier) : ""));
  }

  MountedTarget target_;
  VisibleHistory history_;
  UndoChoice choice_;
  OperationPtr operation_;
  bool takes_one_operation_;
  UndoReport report_;
  Undo undo_;
  std::size_t total_;
  TaskOutput* output_ = nullptr;
  bool has_skipped_ = false;
  std::size_t unreadable_ = 0;
};

/// Carries out the removals in their delay that the undo may choose, since it can only take back what has
/// happened.
void flush_removals(const Caller& caller, const Volume& volume, const HistoryScope& scope,
                    Selectors selectors) {
  if (!selectors.operation && !selectors.since && !selectors.user) selectors.user = caller.uid();
  for (DirectorySaves* saves : volume.writable().at_and_below(scope.top())) {
    saves->flusher.flush(caller, [&](const PendingChange& change) {
      const Operation& operation = *change.provenance.operation;
      return change.is_removal() && scope.contains(saves->writer.path(), change.id) &&
             selectors.admit({.time = change.provenance.acknowledged.value_or(WallTime()),
                              .operation = operation.id,
                              .user = operation.user});
    });
  }
}

void require_whole(const UndoChoice& choice, WallTime horizon, const std::optional<WallTime>& since) {
  for (const OperationPtr& operation : choice.operations) {
    if (std::max(operation->started, since.value_or(WallTime())) > horizon) continue;
    throw Error(ENODATA,
                fmt::format("operation {} has partly expired from the history; --force undoes the rest of it",
                            text_of(operation->id)));
  }
}

}  // namespace

std::unique_ptr<Task> make_undo_task(const Caller& caller, const TaskServices& services, TaskPath path,
                                     const TaskRequest& request) {
  const Volume& volume = services.volume();
  const WallTime now = volume.store.os().wall_time();
  const Selectors selectors = selectors_of(request, now);
  const UndoRules rules{
      .operation = Operation::start(now, caller.uid(), "storhfs undo"),
      .on_later_change = request.has("force") ? OnLaterChange::kForce : OnLaterChange::kSkip,
      .is_dry_run = request.has("dry-run"),
      .revives_jobs = selectors.operation.has_value()};
  if (!selectors.operation && !selectors.since && !volume.store.workspace().history().settings().is_on()) {
    throw Error(
        ENODATA,
        "the history is off, so it may lack the last operation; choose what to undo with --op or --since");
  }
  const HistoryScope scope = path.scope(volume.store.root());
  flush_saves_in(caller, volume, scope);
  if (!rules.is_dry_run) flush_removals(caller, volume, scope, selectors);
  VisibleHistory history =
      rules.is_dry_run ? history_in(volume, scope) : VisibleHistory(volume.store.workspace(), scope);
  UndoChoice choice = choose_undo(caller, history, selectors);
  if (choice.operations.empty()) {
    path.require_known();
    const auto& problems = history.reader().problems();
    const auto named = request.find("op");
    throw Error(ENOENT,
                fmt::format("nothing to undo under {}{}; {}", path.given,
                            named ? ": operation " + *named + " has no change there" : "",
                            problems.empty() ? "storhfs history shows what is recorded" : *problems.begin()));
  }
  if (rules.on_later_change == OnLaterChange::kSkip)
    require_whole(choice, history.reader().horizon(), selectors.since);
  if (!rules.is_dry_run) volume.writable().authors().operations.end_all_of(caller.uid());
  return std::make_unique<UndoTask>(volume, std::move(history), std::move(choice), rules, request);
}

}  // namespace storhfs
