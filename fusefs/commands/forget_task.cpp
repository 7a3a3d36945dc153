#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "engine/history/erasure.h"
#include "engine/os/access.h"
#include "engine/os/accounts.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/services.h"
#include "fusefs/commands/task_path.h"
#include "fusefs/past/record_versions.h"

namespace storhfs {
namespace {

class ForgetTask final : public Task {
 public:
  ForgetTask(const TaskContext& context, TaskPath path, HistoryScope scope)
      : Task(context.output), services_(context.services), path_(std::move(path)) {
    scopes_.push_back(std::move(scope));
  }

  Progress step(const Caller& caller) override {
    if (!history_) begin_scope();
    if (next_source_ < history_->reader().sources().size()) {
      erase_from(caller, history_->reader().sources()[next_source_].path);
      output().progress(++next_source_, history_->reader().sources().size());
      return Progress::kGoesOn;
    }
    for (const std::string& problem : history_->reader().problems())
      output().fail("cannot search " + problem);
    history_.reset();
    // A record that was moved has left its bytes in the other collection's history too.
    for (auto& [collection, ids] : std::exchange(moved_, {}))
      scopes_.push_back(HistoryScope::of_records(services_.store().root(), collection, std::move(ids)));
    if (++next_scope_ < scopes_.size()) return Progress::kGoesOn;
    finish(caller);
    return Progress::kDone;
  }

 private:
  void begin_scope() {
    history_ = std::make_unique<VisibleHistory>(history_in(services_.volume(), scopes_[next_scope_]));
    next_source_ = 0;
  }

  /// Those who may change a record may erase its history.
  bool may_erase(const Caller& caller, const HistoryEntry& entry) {
    if (needs_no_check(caller)) return true;
    try {
      if (const auto engine = services_.volume().writable().of(entry.collection)->writer.find_current()) {
        engine->require_write(caller, entry.id);
      } else {
        require_write_in(caller, services_.store().root(), entry.collection);
      }
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  bool must_go(const Caller& caller, const HistoryEntry& entry) {
    if (!history_->scope().contains(entry)) return false;
    if (!history_->may_read(caller, entry) || !may_erase(caller, entry)) {
      was_denied_ = was_denied_ || !is_undo_marker(entry.kind);
      return false;
    }
    const auto& other = entry.provenance.counterpart;
    if (entry.id && other && followed_.emplace(*other, *entry.id).second) moved_[*other].push_back(*entry.id);
    return true;
  }

  void erase_from(const Caller& caller, const std::string& chapter) {
    try {
      if (chapter.empty()) return;  // A removal that began only now.
      erased_ += erase_from_chapter(caller, services_.store().workspace().history(), chapter,
                                    [&](const HistoryEntry& entry) { return must_go(caller, entry); });
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      output().fail(std::string("cannot erase: ") + error.what());
    }
  }

  bool is_held_by(const Caller& caller, const std::string& snapshot) const {
    return std::ranges::any_of(scopes_, [&](const HistoryScope& scope) {
      SnapshotRecords records(services_.store(), snapshot, scope.top());
      const auto& ids = scope.ids();
      return ids ? std::ranges::any_of(
                       *ids, [&](const RecordId& id) { return records.find(caller, id) != nullptr; })
                 : records.has_directory(caller);
    });
  }

  std::size_t drop_refusals(const Caller& caller) const {
    Refusals& refusals = services_.volume().writable().refusals();
    std::size_t dropped = 0;
    for (const HistoryScope& scope : scopes_) {
      dropped += refusals.remove_if(caller, [&](const Refusal& refusal) {
        const auto id =
            id_in_any_presentation(std::string_view(refusal.name).substr(refusal.name.find('-') + 1));
        return id && is_at_or_below(refusal.rights.path, scope.top()) && scope.contains(scope.path(), *id);
      });
    }
    return dropped;
  }

  void finish(const Caller& caller) {
    services_.last_versions.forget();
    ++services_.volume().writable().authors().removals;
    if (was_denied_)
      output().fail("some of this history stays, since you may not read and change its records");
    const std::size_t refusals = drop_refusals(caller);
    std::vector<std::string> snapshots = snapshots_for(caller, services_.store());
    std::erase_if(snapshots, [&](const std::string& name) { return !is_held_by(caller, name); });
    if (erased_ == 0 && refusals == 0 && snapshots.empty() && !was_denied_) path_.require_known();
    // The history itself keeps no trace of this.
    services_.store().log().info(fmt::format("{} erased {} from the history under {}",
                                             name_of_user(caller.uid()), counted(erased_, "change"),
                                             shown_path(path_.directory)));
    output().answer<ForgetRequest>({erased_, refusals, std::move(snapshots)});
  }

  TaskServices services_;
  TaskPath path_;
  std::deque<HistoryScope> scopes_;
  std::size_t next_scope_ = 0;
  std::unique_ptr<VisibleHistory> history_;
  std::size_t next_source_ = 0;
  std::set<std::pair<std::string, RecordId>> followed_;
  std::map<std::string, std::vector<RecordId>> moved_;
  std::uint64_t erased_ = 0;
  bool was_denied_ = false;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const ForgetRequest& request) {
  const Caller& caller = context.caller;
  const TaskServices& services = context.services;
  TaskPath path = TaskPath::resolve(caller, services, request.operand());
  HistoryScope scope = path.scope(services.store().root());
  // Or a removal in its delay would put the record back into the history a moment later.
  for (const auto& saves : services.volume().writable().at_and_below(scope.top())) {
    saves->flusher.flush(
        caller, [&](const PendingChange& change) { return scope.contains(saves->writer.path(), change.id); });
  }
  return std::make_unique<ForgetTask>(context, std::move(path), std::move(scope));
}

}  // namespace storhfs
