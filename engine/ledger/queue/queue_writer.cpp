#include "engine/ledger/queue/queue_writer.h"

#include <fmt/format.h>
#include <map>
#include "engine/durable/collection_users.h"
#include "engine/format/layout.h"
#include "engine/format/queue_format.h"

namespace storhfs {

std::string QueueWriter::lines_to_put(const RecordId& id, std::string_view data, JobRule rule,
                                      const Stored& stored) {
  const JobEvents events = events_of(id);
  const auto state = site().state_number();
  if (rule == JobRule::kHere && stored.state != state) {
    throw ContentError(
        {},
        fmt::format("the job left {}/ while it was open; saving it could make it run twice", site().state));
  }
  if (rule == JobRule::kNotElsewhere && stored.state != kGone && stored.state != state)
    throw ContentError(
        {}, fmt::format("job {} is in {}/ already", id.text(), layout::kJobStates.at(stored.state)));
  if (state == kDone) {
    if (stored.state == kDone && !stored.same_data)
      throw ContentError({}, "a job that is done keeps no payload");
    return events.complete();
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

Repairs QueueWriter::repair(const Caller& caller) {
  Repairs done = LedgerWriter::repair(caller);
  append(caller, [&] {
    const WallTime now = tree().root().os().wall_time();
    std::multimap<WallTime, RecordId> overdue;
    for (const RecordId& id : ledger().ids(kProcessing).page(std::nullopt, SIZE_MAX)) {
      if (const auto job = ledger().record_of(id); job && now - job->mtime >= std::chrono::hours(1))
        overdue.emplace(job->mtime, id);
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
