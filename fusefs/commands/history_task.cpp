#include <map>

#include "engine/bulk/undo/undo_choice.h"
#include "engine/format/layout.h"
#include "engine/util/hash.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/services.h"
#include "fusefs/commands/task_path.h"

namespace storhfs {
namespace {

class HistoryTask final : public Task {
 public:
  HistoryTask(const TaskContext& context, TaskPath path, HistoryScope scope, const HistoryRequest& request)
      : Task(context.output),
        workspace_(context.services.store().workspace()),
        path_(std::move(path)),
        selectors_{.since = request.since, .user = request.user},
        history_(history_in(context.services.volume(), std::move(scope))),
        cursor_(history_.reader(), [this](const EntryHead& head, const std::string& collection) {
          // Others' entries too, since what they changed is not the application's doing.
          return !is_undo_marker(head.kind) && Selectors{.since = selectors_.since}.admit(head) &&
                 history_.scope().may_contain(head, collection);
        }) {}

  Progress step(const Caller& caller) override {
    for (std::size_t count = 0;
         count < task_limits::kEntriesPerStep && output().bytes() < task_limits::kBytesPerStep; ++count) {
      if (current_.empty() && !take_next_operation()) return finish();
      if (auto entry = history_.load(caller, current_.back().found);
          entry && entry->made_at() >= selectors_.since.value_or(WallTime())) {
        auto later = later_bytes(caller, *entry, current_.back().next);
        output().answer<HistoryRequest>({std::move(entry), std::move(later)});
        has_shown_any_ = true;
      }
      current_.pop_back();
      if (current_.empty()) output().answer<HistoryRequest>({});
    }
    return Progress::kGoesOn;
  }

  [[nodiscard]] Resources footprint() const override {
    return {.memory = task_limits::kHistoryMemory +
                      (sizeof(Change) * (oldest_so_far_.size() + current_.capacity()))};
  }

 private:
  using Found = VisibleHistory::Found;

  struct Change {
    Found found;
    /// The record's next entry, if it has one.
    std::optional<Found> next;
  };

  /// What lies between an entry and the next one, or the store, is the application's work.
  std::optional<std::string> later_bytes(const Caller& caller, const HistoryEntry& entry,
                                         const std::optional<Found>& next) {
    if (entry.kind != ChangeKind::kUpdate || !entry.before || !entry.after) return {};
    std::optional<RecordImage> later;
    try {
      const auto [engine, is_new] = engines_.try_emplace(entry.collection);
      if (is_new) engine->second = DirectoryWriter(workspace_, entry.collection, {}).find_current();
      if (!next && engine->second && entry.id) later = engine->second->image(*entry.id);
    } catch (const Error&) {
      return {};  // The history is most needed when the store is damaged.
    }
    if (auto following = next ? history_.load(caller, *next) : std::nullopt)
      later = std::move(following->before);
    if (!later || later->state == layout::kJobStates.back() || later->bytes == entry.after->bytes) return {};
    return std::move(later->bytes);
  }

  void take_entry(const Found& found) {
    const auto [newer, is_newest] =
        oldest_so_far_.try_emplace(strong_hash(found.source->collection, found.head().record), found);
    const auto next = is_newest ? std::nullopt : std::optional(std::exchange(newer->second, found));
    cursor_.advance();
    if (!selectors_.admit(found.head())) return;
    const auto [entries, is_new] = waiting_.try_emplace(found.head().operation);
    if (is_new) order_.push_back(found.head().operation);
    entries->second.push_back({found, next});
  }

  /// Operations run side by side. So it reads back to this one's start, and keeps the others' entries
  /// for later.
  bool take_next_operation() {
    for (auto newest = cursor_.peek(); order_.empty() && newest; newest = cursor_.peek()) take_entry(*newest);
    if (order_.empty()) return false;
    const OperationId id = order_.front();
    order_.pop_front();
    const auto entry = history_.reader().load(waiting_.at(id).front().found);
    for (auto next = cursor_.peek();
         entry && next && next->head().time >= entry->provenance.operation->started; next = cursor_.peek())
      take_entry(*next);
    current_ = std::move(waiting_.extract(id).mapped());
    return true;
  }

  Progress finish() {
    for (const std::string& problem : history_.reader().problems()) output().complain("left out: " + problem);
    if (!has_shown_any_ && !selectors_.since && !selectors_.user) path_.require_known();
    return Progress::kDone;
  }

  Workspace& workspace_;
  TaskPath path_;
  Selectors selectors_;
  VisibleHistory history_;
  HistoryCursor cursor_;
  bool has_shown_any_ = false;
  /// Entries are newest first in both, and are printed from the end.
  std::vector<Change> current_;
  std::map<OperationId, std::vector<Change>> waiting_;
  std::deque<OperationId> order_;
  /// Kept, since a log is read from its start.
  std::map<std::string, std::shared_ptr<CollectionWriter>> engines_;
  /// For each record.
  std::unordered_map<std::uint64_t, Found> oldest_so_far_;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const HistoryRequest& request) {
  TaskPath path = TaskPath::resolve(context.caller, context.services, request.operand());
  HistoryScope scope = path.scope(context.services.store().root());
  flush_saves_in(context.caller, context.services.volume(), scope);
  return std::make_unique<HistoryTask>(context, std::move(path), std::move(scope), request);
}

}  // namespace storhfs
