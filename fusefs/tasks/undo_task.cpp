#include "fusefs/tasks/undo_task.h"

#include <fmt/format.h>

#include <algorithm>

#include "fusefs/tasks/collection_undo.h"
#include "fusefs/tasks/undo_choice.h"
#include "fusefs/tasks/undo_report.h"

namespace storhfs {
namespace {

/// The chosen entries of one record or description.
using EntryRun = std::span<const HistoryReader::Found>;

class UndoTask final : public Task {
 public:
  UndoTask(const TaskServices& services, std::unique_ptr<VisibleHistory> history, UndoChoice choice,
           UndoRules rules, const TaskRequest& request)
      : services_(services),
        history_(std::move(history)),
        choice_(std::move(choice)),
        rules_(std::move(rules)),
        report_(request) {
    for (EntryRun rest = choice_.entries; !rest.empty(); ++total_) {
      const auto other = std::ranges::find_if(rest, [&](const HistoryReader::Found& found) {
        return found.head().record != rest.front().head().record ||
               found.source->collection != rest.front().source->collection;
      });
      const EntryRun run(rest.begin(), other);
      rest = rest.subspan(run.size());
      queue_of(run.front().head().kind == ChangeKind::kDescribe ? Phase::kDescriptions : Phase::kRecords)
          .push_back(run);
    }
    // In the order in which they were changed, which is mostly that of their ids.
    std::ranges::sort(queue_of(Phase::kRecords), [](EntryRun left, EntryRun right) {
      const auto order = left.back().source->collection <=> right.back().source->collection;
      return std::is_neq(order) ? std::is_lt(order) : right.back().is_newer_than(left.back());
    });
  }

  Progress step(const Caller& caller, TaskOutput& output) override {
    if (!std::exchange(has_begun_, true)) {
      for (const std::string& problem : history_->reader().problems())
        output.complain("left out: " + problem);
      report_.begin(choice_.operations, output);
      return Progress::kGoesOn;
    }
    const auto* queue = std::ranges::find_if(queues_, [](const auto& runs) { return !runs.empty(); });
    if (queue == queues_.end()) return finish(caller, output);
    work_on(caller, static_cast<Phase>(queue - queues_.begin()), output);
    output.progress(done_, total_);
    return Progress::kGoesOn;
  }

 private:
  /// In order. Work that cannot be done yet moves on to a later phase.
  enum class Phase : std::uint8_t {
    /// So that a collection is back before its records are.
    kDescriptions,
    kRecords,
    /// Those that were refused one by one, now all together: they may swap unique values.
    kRefusedRecords,
    /// A record that was moved leaves its new collection only once it is back in the old one.
    kMovedRecords,
    /// A unique index may need the records back first, and a collection can only go once it is empty.
    kLastDescriptions,
  };

  std::deque<EntryRun>& queue_of(Phase phase) { return queues_.at(static_cast<std::size_t>(phase)); }

  /// Empty if the caller may not know of it.
  std::optional<RecordUndo> load(const Caller& caller, EntryRun run) {
    auto newest = history_->reader().load(run.front());
    if (!newest || !history_->may_read(caller, *newest)) return std::nullopt;
    RecordUndo undo{run, std::move(*newest)};
    undo.change = {.engine = undo.newest.engine, .collection = undo.newest.collection, .id = undo.newest.id};
    undo.change.provenance = {rules_.operation, undo.newest.provenance.counterpart};
    for (const HistoryReader::Found& found : run) undo.change.provenance.undoes.push_back(found.head().time);
    return undo;
  }

  /// Whether the record came here by a move, so that taking it back removes it.
  bool has_moved_in(const RecordUndo& undo) {
    const HistoryReader::Found& oldest = undo.entries.back();
    const auto entry =
        oldest.head().kind == ChangeKind::kMove ? history_->reader().load(oldest) : std::nullopt;
    return entry && !entry->before;
  }

  /// The first runs of a queue, as many as the application may be kept waiting for.
  struct Batch {
    std::size_t runs = 0;
    std::vector<RecordUndo> undos;
    std::vector<EntryRun> moved_in;
    std::vector<RecordUndo> held_back;
  };

  Batch load_batch(const Caller& caller, Phase phase) {
    constexpr std::size_t kMostRecords = 500;
    constexpr std::size_t kMostBytes = std::size_t{8} << 20U;
    const bool is_description = phase == Phase::kDescriptions || phase == Phase::kLastDescriptions;
    const std::deque<EntryRun>& queue = queue_of(phase);
    Batch batch;
    std::size_t bytes = 0;
    for (const EntryRun& run : queue) {
      const bool is_full =
          is_description ? batch.runs == 1 : batch.runs == kMostRecords || bytes >= kMostBytes;
      if (run.front().source->collection != queue.front().front().source->collection ||
          (is_full && phase != Phase::kRefusedRecords))
        break;
      ++batch.runs;
      auto undo = load(caller, run);
      if (!undo) continue;
      if (phase == Phase::kRecords && has_moved_in(*undo)) {
        batch.moved_in.push_back(run);
      } else if (phase == Phase::kMovedRecords && not_back_.contains(run.front().head().record)) {
        undo->result = RecordUndo::Result::kSkipped;
        undo->reason = "it stays, since it could not go back to where it was moved from";
        batch.held_back.push_back(std::move(*undo));
      } else {
        bytes += undo->newest.before ? undo->newest.before->bytes.size() : 0;
        batch.undos.push_back(std::move(*undo));
      }
    }
    return batch;
  }

  void work_on(const Caller& caller, Phase phase, TaskOutput& output) {
    std::deque<EntryRun>& queue = queue_of(phase);
    CollectionUndo collection(caller, services_, *history_, rules_, queue.front().front().source->collection);
    const std::size_t problems = history_->reader().problems().size();
    Batch batch = load_batch(caller, phase);
    try {
      if (phase != Phase::kDescriptions && phase != Phase::kLastDescriptions) {
        collection.undo_records(batch.undos, phase == Phase::kRefusedRecords
                                                 ? AfterRefusal::kJudgeTheRestAgain
                                                 : AfterRefusal::kGoOn);
      } else if (!batch.undos.empty()) {
        collection.undo_description(batch.undos.front());
      }
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      for (RecordUndo& undo : batch.undos) undo.fail(caller, services_.top.store().root(), error);
    }
    if (history_->reader().problems().size() > problems) {
      output.complain(
          "some changes were not taken back, since their entries in the history are damaged or gone");
      output.fail();
    }

    queue.erase(queue.begin(), queue.begin() + static_cast<std::ptrdiff_t>(batch.runs));
    std::ranges::copy(batch.moved_in, std::back_inserter(queue_of(Phase::kMovedRecords)));
    done_ += batch.runs - batch.moved_in.size();
    std::ranges::move(batch.held_back, std::back_inserter(batch.undos));
    for (RecordUndo& undo : batch.undos) conclude(undo, phase, output);
    collection.mark(batch.undos);
  }

  void conclude(RecordUndo& undo, Phase phase, TaskOutput& output) {
    using enum RecordUndo::Result;
    if (undo.result == kRefused && (phase == Phase::kRecords || phase == Phase::kDescriptions)) {
      queue_of(phase == Phase::kRecords ? Phase::kRefusedRecords : Phase::kLastDescriptions)
          .push_back(undo.entries);
      --done_;
    } else if (undo.result == kChanged) {
      report_.changed(undo.change, output);
    } else if (undo.result == kNeedless) {
      report_.needless();
    } else {
      if (undo.result == kRefused) undo.result = kSkipped;
      not_back_.insert(undo.entries.front().head().record);
      report_.skipped(undo.newest, undo.reason, output);
    }
  }

  /// The command ends only once the kernel has forgotten what was there before.
  Progress finish(const Caller& caller, TaskOutput& output) {
    const Os& os = services_.top.store().os();
    if (!waits_until_) waits_until_ = os.now() + std::chrono::seconds(1);
    const auto is_ready = [&invalidations = services_.volume().kernel.invalidations, &os,
                           until = *waits_until_] { return invalidations.is_idle() || os.now() >= until; };
    if (!caller.interrupted() && !is_ready()) throw NotYet(is_ready);
    report_.end(*rules_.operation, output);
    return Progress::kDone;
  }

  TaskServices services_;
  std::unique_ptr<VisibleHistory> history_;
  UndoChoice choice_;
  UndoRules rules_;
  UndoReport report_;
  std::array<std::deque<EntryRun>, 5> queues_;
  /// The keys of the records that were skipped.
  std::unordered_set<std::uint64_t> not_back_;
  bool has_begun_ = false;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
  std::optional<Instant> waits_until_;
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
  const HistoryScope scope = path.scope(volume.store.root());
  flush_saves_in(caller, volume, scope);
  auto history = std::make_unique<VisibleHistory>(volume, scope);
  UndoChoice choice = choose_undo(caller, *history, selectors, rules.on_later_change);
  if (rules.run == UndoRules::Run::kReal && flush_chosen_removals(caller, volume, scope, choice)) {
    if (!selectors.since) selectors.operation = choice.entries.front().head().operation;
    history = std::make_unique<VisibleHistory>(volume, scope);
    choice = choose_undo(caller, *history, selectors, rules.on_later_change);
    std::erase_if(choice.entries,
                  [](const HistoryReader::Found& found) { return found.source->pending.has_value(); });
  }
  if (choice.operations.empty()) {
    path.require_known();
    const auto& problems = history->reader().problems();
    throw Error(ENOENT,
                fmt::format("nothing to undo under {}; {}", path.given,
                            problems.empty() ? "storhfs history shows what is recorded" : *problems.begin()));
  }
  if (rules.on_later_change == OnLaterChange::kSkip)
    require_whole(choice, history->reader().horizon(), selectors.since);
  if (rules.run == UndoRules::Run::kReal) volume.writable().authors().operations.end_all_of(caller.uid());
  return std::make_unique<UndoTask>(services, std::move(history), std::move(choice), std::move(rules),
                                    request);
}

}  // namespace storhfs
