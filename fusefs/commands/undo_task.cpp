#include <fmt/format.h>

#include "engine/bulk/undo/undo.h"
#include "engine/bulk/undo/undo_choice.h"
#include "engine/util/text.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/services.h"
#include "fusefs/commands/task_path.h"
#include "fusefs/past/past_directory.h"

namespace storhfs {
namespace {

class UndoTask final : public Task {
 public:
  UndoTask(const TaskContext& context, VisibleHistory history, UndoChoice choice, const UndoRules& rules,
           const UndoRequest& request)
      : Task(context.output),
        target_(context.services),
        history_(std::move(history)),
        choice_(std::move(choice)),
        operation_(rules.operation),
        takes_one_operation_(!request.since),
        is_dry_run_(rules.is_dry_run),
        undo_(target_, history_, choice_.entries, rules, std::bind_front(&UndoTask::tell, this)),
        total_(undo_.left()) {
    for (const std::string& problem : history_.reader().problems()) output().complain("left out: " + problem);
    UndoRequest::Operations chosen;
    for (const OperationPtr& operation : choice_.operations) chosen.undone.push_back(*operation);
    output().answer<UndoRequest>(std::move(chosen));
  }

  Progress step(const Caller& caller) override {
    if (undo_.left() > 0) {
      undo_.step(caller);
      output().progress(total_ - undo_.left(), total_);
      return Progress::kGoesOn;
    }
    if (has_skipped_ && takes_one_operation_) advise(caller);
    stop();
    return Progress::kDone;
  }

  void stop() override {
    if (unreadable_ > 0)
      output().fail(
          fmt::format("skipped {}, whose history is damaged or gone", counted(unreadable_, "record")));
    output().answer<UndoRequest>(UndoRequest::Operations{.own = operation_->id});
    if (undo_.left() > 0)
      output().fail(fmt::format("stopped with {} to go; run the same command again to finish",
                                counted(undo_.left(), "record")));
  }

  [[nodiscard]] Resources footprint() const override {
    return {.memory = 3 * sizeof(HistoryReader::Found) * choice_.entries.size()};
  }

 private:
  void tell(const RecordUndo& undo, const std::string& warning) {
    if (undo.result == RecordUndo::Result::kUnreadable) {
      ++unreadable_;
      return;
    }
    const bool has_changed = undo.result == RecordUndo::Result::kChanged;
    output().answer<UndoRequest>(
        UndoRequest::Record{has_changed ? undo.change : undo.newest, has_changed, undo.reason});
    if (!undo.reason.empty()) output().fail();
    has_skipped_ = has_skipped_ || !undo.reason.empty();
    may_retry_ = may_retry_ || (!undo.reason.empty() && undo.is_worth_retrying && !is_dry_run_);
    if (!warning.empty())
      output().complain(fmt::format("warning: {} breaks the schema: {}", undo.change.shown_path(), warning));
  }

  void advise(const Caller& caller) {
    const Operation& chosen = *choice_.operations.front();
    if (may_retry_)
      output().complain("to try again once the obstacle is gone, repeat the command or give --op " +
                        text_of(chosen.id));
    if (const auto earlier = operation_before(caller, history_, chosen))
      output().complain("to go further back, give --op " + text_of(*earlier));
  }

  MountedTarget target_;
  VisibleHistory history_;
  UndoChoice choice_;
  OperationPtr operation_;
  bool takes_one_operation_;
  bool is_dry_run_;
  Undo undo_;
  std::size_t total_;
  bool has_skipped_ = false;
  bool may_retry_ = false;
  std::size_t unreadable_ = 0;
};

/// Carries out the removals in their delay that the undo may choose, since it can only take back what has
/// happened.
void flush_removals(const Caller& caller, const Volume& volume, const HistoryScope& scope,
                    Selectors selectors) {
  if (!selectors.operation && !selectors.since && !selectors.user) selectors.user = caller.uid();
  for (const auto& saves : volume.writable().at_and_below(scope.top())) {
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

TaskPtr start_task(const TaskContext& context, const UndoRequest& request) {
  const Caller& caller = context.caller;
  const Volume& volume = context.services.volume();
  const TaskPath path = TaskPath::resolve(caller, context.services, request.operand());
  const Selectors selectors{request.operation, request.since, request.user};
  const UndoRules rules{
      .operation = Operation::start(volume.store.os().wall_time(), caller.uid(), "storhfs undo"),
      .on_later_change = request.forces ? OnLaterChange::kForce : OnLaterChange::kSkip,
      .is_dry_run = request.only_reads(),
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
    const auto& named = request.operation;
    throw Error(ENOENT,
                fmt::format("nothing to undo under {}{}; {}", path.given,
                            named ? ": operation " + text_of(*named) + " has no change there" : "",
                            problems.empty() ? "storhfs history shows what is recorded" : *problems.begin()));
  }
  if (rules.on_later_change == OnLaterChange::kSkip)
    require_whole(choice, history.reader().horizon(), selectors.since);
  if (!rules.is_dry_run) volume.writable().authors().operations.end_all_of(caller.uid());
  return std::make_unique<UndoTask>(context, std::move(history), std::move(choice), rules, request);
}

}  // namespace storhfs
