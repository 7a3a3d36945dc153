#include "fusefs/tasks/undo_task.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/util/text.h"
#include "fusefs/tasks/collection_undo.h"
#include "fusefs/tasks/undo_choice.h"
#include "fusefs/tasks/undo_queue.h"
#include "fusefs/tasks/undo_report.h"

namespace storhfs {
namespace {

bool is_of_descriptions(UndoPhase phase) {
  return phase == UndoPhase::kDescriptions || phase == UndoPhase::kLastDescriptions;
}

class UndoTask final : public Task {
 public:
  UndoTask(const TaskServices& services, std::unique_ptr<VisibleHistory> history, UndoChoice choice,
           UndoRules rules, const TaskRequest& request)
      : services_(services),
        history_(std::move(history)),
        choice_(std::move(choice)),
        rules_(std::move(rules)),
        report_(request),
        queue_(history_->reader(), choice_.entries),
        total_(queue_.size()) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    if (!std::exchange(has_begun_, true)) {
      for (const std::string& problem : history_->reader().problems())
        output.complain("left out: " + problem);
      report_.begin(choice_.operations, output);
      return Progress::kGoesOn;
    }
    if (queue_.size() == 0) return finish(caller, output);
    work_on(caller, queue_.phase(), output);
    output.progress(total_ - queue_.size(), total_);
    return Progress::kGoesOn;
  }

  void stop(TaskOutput& output) override {
    report_.end(*rules_.operation, output);
    if (queue_.size() == 0) return;
    output.complain(fmt::format("stopped with {} to go; run the same command again to finish",
                                counted(queue_.size(), "record")));
    output.fail();
  }

 private:
  using enum UndoPhase;
  using enum RecordUndo::Result;

  /// The first runs of a phase, as many as the application may be kept waiting for.
  struct Batch {
    std::size_t runs = 0;
    std::size_t unreadable = 0;
    std::vector<RecordUndo> undos;
    /// Halves of moves whose other half is not undone.
    std::vector<RecordUndo> held_back;
  };

  RecordUndo undo_of(EntryRun run, HistoryEntry newest) const {
    RecordUndo undo{run, std::move(newest)};
    undo.change = {.engine = undo.newest.engine, .collection = undo.newest.collection, .id = undo.newest.id};
    undo.change.provenance = {rules_.operation, undo.newest.provenance.counterpart};
    for (const HistoryReader::Found& found : run) undo.change.provenance.undoes.push_back(found.head().time);
    return undo;
  }

  [[nodiscard]] bool is_held_back(EntryRun run, UndoPhase phase) const {
    const std::uint64_t record = run.front().head().record;
    if (phase == kMoves || phase == kLastMoves)
      return !rules_.back.contains(record) || skipped_.contains(record);
    return phase == kRecords && skipped_.contains(record) &&
           std::ranges::any_of(
               run, [](const HistoryReader::Found& found) { return found.head().kind == ChangeKind::kMove; });
  }

  Batch load_batch(const Caller& caller, UndoPhase phase) {
    constexpr std::size_t kMostRecords = 500;
    constexpr std::size_t kMostBytes = std::size_t{8} << 20U;
    const std::deque<EntryRun>& runs = queue_.runs(phase);
    Batch batch;
    std::size_t bytes = 0;
    for (const EntryRun& run : runs) {
      // Each commit writes the pending jobs behind its own again, so many small ones would fill the disk.
      const bool is_of_jobs = !batch.undos.empty() && batch.undos.front().newest.engine == Engine::kQueue;
      const bool is_full = is_of_descriptions(phase)
                               ? batch.runs == 1
                               : (batch.runs >= kMostRecords && !is_of_jobs) || bytes >= kMostBytes;
      if (run.front().source->collection != runs.front().front().source->collection ||
          (is_full && phase != kEntangledAhead && phase != kEntangled))
        break;
      ++batch.runs;
      const auto change = std::ranges::find_if(run, is_change);
      auto newest = history_->reader().load(change != run.end() ? *change : run.front());
      if (!newest) ++batch.unreadable;
      if (!newest || !history_->may_read(caller, *newest)) continue;
      bytes += (newest->before ? newest->before->bytes.size() : 0) +
               (newest->after ? newest->after->bytes.size() : 0);
      (is_held_back(run, phase) ? batch.held_back : batch.undos).push_back(undo_of(run, std::move(*newest)));
    }
    return batch;
  }

  void carry_out(const Caller& caller, CollectionUndo& collection, UndoPhase phase,
                 std::span<RecordUndo> undos) const {
    try {
      if (phase == kMovesAhead) {
        collection.foresee(undos);
      } else if (phase == kEntangledAhead) {
        collection.foresee_together(undos);
      } else if (phase == kRefusedRecords || phase == kEntangled) {
        collection.undo_records(undos, AfterRefusal::kJudgeTheRestAgain);
      } else if (!is_of_descriptions(phase)) {
        collection.undo_records(undos, AfterRefusal::kGoOn);
      } else if (!undos.empty()) {
        collection.undo_description(undos.front());
      }
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      for (RecordUndo& undo : undos) undo.fail(caller, services_.top.store().root(), error);
    }
  }

  void work_on(const Caller& caller, UndoPhase phase, TaskOutput& output) {
    std::deque<EntryRun>& runs = queue_.runs(phase);
    CollectionUndo collection(caller, services_, *history_, rules_, runs.front().front().source->collection);
    Batch batch = load_batch(caller, phase);
    carry_out(caller, collection, phase, batch.undos);
    // From here on the step is not made again.
    runs.erase(runs.begin(), runs.begin() + static_cast<std::ptrdiff_t>(batch.runs));
    if (batch.unreadable > 0) {
      output.complain(
          fmt::format("skipped {}, whose history is damaged or gone", counted(batch.unreadable, "record")));
      output.fail();
    }
    for (RecordUndo& undo : batch.held_back) {
      undo.result = kRefused;
      undo.reason = "it was moved, and the other half of that move cannot be undone";
      batch.undos.push_back(std::move(undo));
      if (phase == kRecords) batch.undos.back().result = kSkipped;
    }
    for (RecordUndo& undo : batch.undos) {
      conclude(undo, phase, output);
      if (const std::string warning = undo.result == kChanged ? collection.schema_warning(undo.change) : "";
          !warning.empty())
        output.complain(
            fmt::format("warning: {} breaks the schema: {}", shown_path_of(undo.change), warning));
    }
    collection.mark(batch.undos);
  }

  [[nodiscard]] static std::optional<UndoPhase> later_phase(const RecordUndo& undo, UndoPhase phase) {
    const bool can_go_back = undo.result == kOpen || undo.result == kNeedless;
    if (phase == kMovesAhead && can_go_back) return kMoves;
    if (phase == kEntangledAhead && can_go_back) return kEntangled;
    if (undo.result != kRefused) return std::nullopt;
    if (phase == kDescriptions) return kLastDescriptions;
    if (phase == kRecords) return kRefusedRecords;
    if (phase == kRefusedRecords) return kEntangledAhead;
    return phase == kMoves ? std::optional(kLastMoves) : std::nullopt;
  }

  void conclude(RecordUndo& undo, UndoPhase phase, TaskOutput& output) {
    const std::uint64_t record = undo.entries.front().head().record;
    if (is_mark(undo.newest.kind)) return;  // Only its own mark is to be written.
    if (const auto later = later_phase(undo, phase)) {
      queue_.put_off(undo.entries, *later);
      undo.result = kOpen;
    } else if (undo.result == kChanged) {
      rules_.back.insert(record);
      report_.changed(undo.change, output);
    } else if (undo.result == kNeedless) {
      rules_.back.insert(record);
      report_.needless();
    } else {
      if (undo.result == kRefused) undo.result = kSkipped;
      skipped_.insert(record);
      report_.skipped(undo.newest, undo.reason, output);
    }
  }

  Progress finish(const Caller& caller, TaskOutput& output) {
    kernel_wait_.pass(caller, services_.volume());
    report_.end(*rules_.operation, output);
    return Progress::kDone;
  }

  TaskServices services_;
  std::unique_ptr<VisibleHistory> history_;
  UndoChoice choice_;
  UndoRules rules_;
  UndoReport report_;
  UndoQueue queue_;
  std::size_t total_;
  /// The keys of the records.
  std::unordered_set<std::uint64_t> skipped_;
  bool has_begun_ = false;
  KernelWait kernel_wait_;
};

/// Carries out the chosen removals that are still in their delay. Returns whether there were any.
bool flush_chosen_removals(const Caller& caller, const Volume& volume, const HistoryScope& scope,
                           const UndoChoice& choice) {
  std::set<std::pair<OperationId, std::uint64_t>> pending;
  for (const HistoryReader::Found& found : choice.entries) {
    if (found.source->pending) pending.emplace(found.head().operation, found.head().record);
  }
  for (DirectorySaves* saves : volume.writable().at_and_below(scope.top())) {
    saves->flusher.flush(caller, [&](const PendingChange& change) {
      return change.is_removal() &&
             pending.contains({change.provenance.operation->id, record_key(change.id)});
    });
  }
  return !pending.empty();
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
  Selectors selectors = Selectors::of(request, now);
  UndoRules rules{Operation::start(now, caller.uid(), "storhfs undo"),
                  request.has("force") ? OnLaterChange::kForce : OnLaterChange::kSkip,
                  request.has("dry-run") ? UndoRules::Run::kDry : UndoRules::Run::kReal};
  if (!selectors.operation && !selectors.since && !volume.store.workspace().history().settings().is_on()) {
    throw Error(
        ENODATA,
        "the history is off, so it may lack the last operation; choose what to undo with --op or --since");
  }
  const HistoryScope scope = path.scope(volume.store.root());
  flush_saves_in(caller, volume, scope);
  auto history = std::make_unique<VisibleHistory>(volume, scope);
  UndoChoice choice = choose_undo(caller, *history, selectors, rules.on_later_change);
  if (rules.run == UndoRules::Run::kReal && flush_chosen_removals(caller, volume, scope, choice)) {
    // The same entries again, now from their chapters.
    std::set<std::pair<WallTime, std::uint64_t>> chosen;
    for (const HistoryReader::Found& found : choice.entries)
      chosen.emplace(found.head().time, found.head().record);
    if (!selectors.since) selectors.operation = choice.entries.front().head().operation;
    history = std::make_unique<VisibleHistory>(volume, scope);
    choice = choose_undo(caller, *history, selectors, rules.on_later_change);
    std::erase_if(choice.entries, [&](const HistoryReader::Found& found) {
      return found.source->pending || !chosen.contains({found.head().time, found.head().record});
    });
  }
  if (choice.operations.empty()) {
    path.require_known();
    const auto& problems = history->reader().problems();
    const auto named = request.find("op");
    throw Error(ENOENT,
                fmt::format("nothing to undo under {}{}; {}", path.given,
                            named ? ": operation " + *named + " has no change there" : "",
                            problems.empty() ? "storhfs history shows what is recorded" : *problems.begin()));
  }
  if (rules.on_later_change == OnLaterChange::kSkip)
    require_whole(choice, history->reader().horizon(), selectors.since);
  if (rules.run == UndoRules::Run::kReal) volume.writable().authors().operations.end_all_of(caller.uid());
  return std::make_unique<UndoTask>(services, std::move(history), std::move(choice), std::move(rules),
                                    request);
}

}  // namespace storhfs
