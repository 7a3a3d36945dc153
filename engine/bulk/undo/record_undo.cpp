#include "engine/bulk/undo/record_undo.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/collection/discreet_reason.h"
#include "engine/format/layout.h"
#include "engine/format/record_diff.h"

namespace storhfs {
namespace {

bool may_run(const std::optional<RecordImage>& job) {
  return job && !job->state.empty() && job->state != layout::kJobStates.back();
}

/// A worker may also finish a job by removing it from processing/.
bool finishes_job(const HistoryEntry& entry) {
  if (!entry.before || !may_run(entry.before)) return false;
  return entry.after ? !may_run(entry.after)
                     : entry.before->state != layout::kJobStates.front() && !entry.provenance.counterpart;
}

HistoryEntry required_entry(VisibleHistory& history, const HistoryReader::Found& found) {
  auto entry = history.reader().load(found);
  if (!entry) throw ChangedForGood("one of its entries in the history cannot be read");
  return std::move(*entry);
}

/// The job's state cannot tell: a worker may have taken it after a requeue.
void require_no_worker_since(VisibleHistory& history, EntryRun since,
                             const std::optional<RecordImage>& current) {
  std::optional<RecordImage> later = current;
  for (const HistoryReader::Found& found : since) {
    HistoryEntry entry = required_entry(history, found);
    if (entry.after && !later) throw ChangedForGood("the job has left the queue since");
    if (later && later->turns && entry.after && entry.after->turns && entry.after->turns != later->turns)
      throw ChangedForGood("a worker has taken the job since");
    later = std::move(entry.before);
  }
}

/// Empty if none does. Throws ChangedSince if the change then takes nothing back.
std::string why_fields_stay(const HistoryEntry& change, std::vector<FieldPath> kept) {
  if (kept.empty()) return {};
  std::ranges::sort(kept);
  kept.erase(std::ranges::unique(kept).begin(), kept.end());
  std::string reason = field_names(kept) + " changed since; --force overrides that";
  if (!change.id || !change.after || !change.before || same_record(change.before->bytes, change.after->bytes))
    throw ChangedSince(reason);
  return reason;
}

}  // namespace

void RecordUndo::plan(const Caller& caller, VisibleHistory& history, const UndoRules& rules,
                      std::optional<RecordImage> current, EntryRun since) {
  change = {.engine = newest.engine,
            .collection = newest.collection,
            .id = newest.id,
            .before = current,
            .provenance = {rules.operation, newest.provenance.counterpart}};
  std::vector<WallTime>& undone = change.provenance.undoes;
  std::vector<FieldPath> kept;
  OperationPtr finisher;
  for (const HistoryReader::Found& found : entries) {
    const std::size_t kept_before = kept.size();
    if (!is_undo_marker(found.head().kind)) {
      const auto older =
          found.head().time == newest.time ? std::nullopt : std::optional(required_entry(history, found));
      const HistoryEntry& entry = older ? *older : newest;
      if (entry.id != newest.id) throw ChangedForGood("one of its entries in the history cannot be read");
      if (older && !history.may_read(caller, entry))
        throw Error(EACCES, "you may not read one of its earlier versions");
      keepers.insert(entry.keeper);
      if (!finisher && finishes_job(entry)) finisher = entry.provenance.operation;
      current = reversed(entry, std::move(current), rules.on_later_change, kept);
    }
    // What is taken back only in part still counts, so that the same command comes back to it.
    if (kept.size() == kept_before) undone.push_back(found.head().time);
  }
  if (undone.empty()) undone.emplace_back();  // No entry has this time, but the change is an undo.
  change.after = std::move(current);
  change.kind = change.implied_kind();

  reason = why_fields_stay(change, std::move(kept));
  result = change.changes_nothing() ? Result::kNeedless : Result::kOpen;
  if (result == Result::kNeedless) return;
  require_no_worker_since(history, since, change.before);
  if (finisher && !rules.revives_jobs && may_run(change.after) && !may_run(change.before))
    throw ChangedForGood(fmt::format("the job was finished, and would run again; --op {} brings it back",
                                     text_of(finisher->id)));
}

void RecordUndo::skip(const Caller& caller, const Directory& root, const Error& error) {
  result = Result::kSkipped;
  reason = reason_for(caller, root, error);
  is_worth_retrying = dynamic_cast<const ChangedForGood*>(&error) == nullptr;
}

}  // namespace storhfs
