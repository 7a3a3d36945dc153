#include "fusefs/tasks/history_task.h"

#include <map>

#include "fusefs/tasks/history_format.h"
#include "fusefs/tasks/selectors.h"

namespace storhfs {
namespace {

class HistoryTask final : public Task {
 public:
  HistoryTask(const Volume& volume, TaskPath path, HistoryScope scope, const TaskRequest& request)
      : path_(std::move(path)),
        selectors_(Selectors::of(request, volume.store.os().wall_time())),
        format_(HistoryFormat::asked_for(request)),
        history_(volume, std::move(scope)),
        cursor_(history_.reader(), [this](const EntryHead& head, const std::string& collection) {
          return !is_mark(head.kind) && selectors_.admit(head) &&
                 history_.scope().may_contain(head, collection);
        }) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    constexpr std::size_t kMostEntries = 1000;
    constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
    std::size_t bytes = 0;
    for (std::size_t count = 0; count < kMostEntries && bytes < kMostBytes; ++count) {
      if (current_.empty() && !take_next_operation()) return finish(output);
      if (const auto entry = history_.load(caller, current_.back())) {
        if (std::exchange(stage_, Stage::kInOperation) != Stage::kInOperation)
          format_->begin_operation(*entry->provenance.operation, output);
        format_->add_change(*entry, output);
        bytes += (entry->before ? entry->before->bytes.size() : 0) +
                 (entry->after ? entry->after->bytes.size() : 0);
      }
      current_.pop_back();
      if (current_.empty() && stage_ == Stage::kInOperation) {
        format_->end_operation(output);
        stage_ = Stage::kBetweenOperations;
      }
    }
    return Progress::kGoesOn;
  }

 private:
  using Found = VisibleHistory::Found;
  enum class Stage : std::uint8_t { kNothingShown, kInOperation, kBetweenOperations };

  void take_entry(const Found& found) {
    const auto [entries, is_new] = waiting_.try_emplace(found.head().operation);
    if (is_new) order_.push_back(found.head().operation);
    entries->second.push_back(found);
    cursor_.advance();
  }

  /// Operations run side by side. So it reads back to this one's start, and keeps the others' entries for
  /// later.
  bool take_next_operation() {
    if (const auto newest = order_.empty() ? cursor_.peek() : std::nullopt) take_entry(*newest);
    if (order_.empty()) return false;
    const OperationId id = order_.front();
    order_.pop_front();
    const auto entry = history_.reader().load(waiting_.at(id).front());
    for (auto next = cursor_.peek();
         entry && next && next->head().time >= entry->provenance.operation->started; next = cursor_.peek())
      take_entry(*next);
    current_ = std::move(waiting_.extract(id).mapped());
    return true;
  }

  Progress finish(TaskOutput& output) {
    for (const std::string& problem : history_.reader().problems()) output.complain("left out: " + problem);
    if (stage_ == Stage::kNothingShown && !selectors_.since && !selectors_.user) path_.require_known();
    format_->end(output);
    return Progress::kDone;
  }

  TaskPath path_;
  Selectors selectors_;
  std::unique_ptr<HistoryFormat> format_;
  VisibleHistory history_;
  HistoryCursor cursor_;
  Stage stage_ = Stage::kNothingShown;
  /// Entries are newest first in both, and are printed from the end.
  std::vector<Found> current_;
  std::map<OperationId, std::vector<Found>> waiting_;
  std::deque<OperationId> order_;
};

}  // namespace

std::unique_ptr<Task> make_history_task(const Caller& caller, const TaskServices& services, TaskPath path,
                                        const TaskRequest& request) {
  HistoryScope scope = path.scope(services.top.store().root());
  flush_saves_in(caller, services.volume(), scope);
  return std::make_unique<HistoryTask>(services.volume(), std::move(path), std::move(scope), request);
}

}  // namespace storhfs
