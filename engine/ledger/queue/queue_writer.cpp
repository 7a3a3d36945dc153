#include "engine/ledger/queue/queue_writer.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <unordered_map>
#include "engine/durable/collection_users.h"
#include "engine/format/layout.h"
#include "engine/format/queue_format.h"
#include "engine/format/record_data.h"
#include "engine/ledger/limits.h"

namespace storhfs {

namespace {

WallTime entry_time(const LedgerRecord& job) { return WallTime(std::chrono::seconds(job.entered_time)); }

/// With the time at which the job came to its state, so that an edit does not extend a claim.
JobEvents events_at_entry(const LedgerRecord& job) { return {job.id, entry_time(job)}; }

}  // namespace

std::string QueueWriter::lines_to_put(const RecordId& id, std::string_view data, JobRule rule,
                                      const Stored& stored) {
  const JobEvents events = events_of(id);
  const auto state = site().state_number();
  if (rule == JobRule::kHere && stored.state != state) throw job_left_while_open(site().state);
  if (rule == JobRule::kNotElsewhere && stored.state != kGone && stored.state != state)
    throw ContentError(
        {}, fmt::format("job {} is in {}/ already", id.text(), layout::kJobStates.at(stored.state)));
  if (state == kDone) {
    if (stored.state == kDone && !stored.same_data) throw payload_of_done_job();
    return events.complete();
  }
  if (const auto job = stored.state == state ? ledger().record_of(id) : std::nullopt) {
    const JobEvents then = events_at_entry(*job);
    if (state == kProcessing) return then.enqueue(data) + then.claim();
    return stored.same_data ? then.requeue() : then.enqueue(data);  // The first only makes a new version.
  }
  if (state == kPending) return events.enqueue(data);
  return stored.state == kPending && stored.same_data ? events.claim()
                                                      : events.enqueue(data) + events.claim();
}

std::string QueueWriter::lines_to_remove(const RecordId& id) {
  return site().state_number() == kDone ? events_of(id).purge() : events_of(id).drop();
}

std::string QueueWriter::lines_to_move(const RecordId& id, const std::string& state) {
  if (site().state_number() == kDone)
    throw Error(EPERM, "a job that is done has no payload to run with; write a new file in pending/");
  const auto to = Site{site().engine, site().collection, state}.state_number();
  if (to == kDone) return events_of(id).complete();
  return to == kProcessing ? events_of(id).claim() : events_of(id).requeue();
}

void QueueWriter::count_copies(pid_t thread, std::uint64_t bytes) {
  const Lock lock(mutex_);
  if (std::exchange(last_editor_, thread) != thread) copied_for_it_ = 0;
  if (copied_for_it_ > ledger_limits::kMostCopiedForEdits)
    throw Error(EBADMSG,
                "each edit of a pending job writes the jobs behind it again, and this process has had 64 MiB "
                "written so; storhfs update changes many jobs at once");
  copied_for_it_ += bytes;
}

void QueueWriter::arrange(const Caller& caller, std::vector<Change>& changes) {
  if (site().state_number() != kPending || std::ranges::none_of(changes, &Change::is_edit)) return;
  std::unordered_map<RecordId, Change*> unplaced;
  for (Change& change : changes) unplaced[change.id] = &change;
  std::map<std::uint32_t, LedgerRecord> queue;
  for (const RecordId& id : ledger().ids(kPending).all()) {
    if (const auto job = ledger().record_of(id)) queue.emplace(job->entered_line, *job);
  }

  const File log = tree().root().open_file(ledger().format().defining_file(), O_RDONLY);
  std::vector<Change> arranged;
  std::uint64_t copied = 0;
  for (const auto& [place, job] : queue) {
    if (const auto own = unplaced.find(job.id); own != unplaced.end() && own->second->is_edit) {
      arranged.push_back(std::move(*own->second));
      unplaced.erase(own);
    } else if (!arranged.empty()) {
      std::string line(job.line_size, '\0');
      if (log.read_at(job.offset, line) != line.size()) throw Error(EIO, log.path() + " was cut short");

      arranged.push_back({job.id, line.empty() ? events_at_entry(job).enqueue(kEmptyData) : line + '\n'});
      copied += arranged.back().lines.size();
    }
  }
  if (changes.size() == 1 && caller.thread() != 0) count_copies(caller.thread(), copied);
  for (Change& change : changes) {
    if (unplaced.contains(change.id)) arranged.push_back(std::move(change));
  }
  changes = std::move(arranged);
}

Repairs QueueWriter::repair(const Caller& caller) {
  Repairs done = LedgerWriter::repair(caller);
  append(caller, [&] {
    const WallTime now = tree().root().os().wall_time();
    std::multimap<WallTime, RecordId> overdue;
    for (const RecordId& id : ledger().ids(kProcessing).all()) {
      if (const auto job = ledger().record_of(id); job && now - entry_time(*job) >= std::chrono::hours(1))
        overdue.emplace(entry_time(*job), id);
    }
    done.requeued = overdue.size();
    std::string lines;
    for (const auto& [claimed, id] : overdue) lines += JobEvents(id, now).requeue();
    return lines;
  });
  return done;
}

void QueueWriter::create_files(const Ownership& owner) {
  tree().file(ledger().format().defining_file(), O_RDONLY, owner);
  // rsync makes directories ahead of the files beside them.
  const Directory queue = tree().root().open_directory(site().collection);
  for (const std::string_view state : layout::kJobStates) {
    const std::string name(state);
    if (queue.find_directory(name) && queue.names(name).empty()) queue.remove_directory(name);
  }
}

/// A worker that has met the torn tail stands at its end, and moves only when it finds a new line. So it is
/// given one that does nothing.
std::string QueueWriter::filler() const {
  if (CollectionUsers::of(tree().root(), site()).openers.found == Openers::Found::kNone) return {};
  return events_of(RecordId::generate(tree().root().os().wall_time())).requeue();
}

}  // namespace storhfs
