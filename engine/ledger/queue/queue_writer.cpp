#include "engine/ledger/queue/queue_writer.h"

#include <fmt/core.h>
#include <map>
#include "engine/format/layout.h"
#include "engine/ledger/queue/queue_format.h"

namespace storhfs {

std::string QueueWriter::lines_for(const Mutation& mutation, const std::optional<std::string>& data,
                                   const Stored& stored) {
  const JobEvents events(mutation.id, tree().root().os().wall_time());
  const auto state = site().state_number();
  if (!data) return state == kDone ? events.purge() : events.drop();
  if (mutation.is_edit && stored.state != state) {
    throw ContentError(
        {},
        fmt::format("the job left {}/ while it was open; saving it could make it run twice", site().state));
  }
  if (mutation.keeps_state && stored.state != kGone && stored.state != state)
    throw ContentError(
        {}, fmt::format("job {} is in {}/ already", mutation.id.text(), layout::kJobStates.at(stored.state)));
  if (state == kDone) {
    if (stored.state == kDone) throw ContentError({}, "a job that is done keeps no payload");
    return events.complete();
  }
  if (state == kPending) return events.enqueue(*data);
  return stored.state == kPending && stored.same_data ? events.claim()
                                                      : events.enqueue(*data) + events.claim();
}

void QueueWriter::move_to_state(const Caller& caller, const RecordId& id, const std::string& state) {
  const auto from = site().state_number();
  const auto to = Site{site().engine, site().collection, state}.state_number();
  if (from == kDone)
    throw Error(EPERM, "a job that is done has no payload to run with; write a new file in pending/");
  append(caller, [&] {
    const auto found = ledger().find(id);
    if (!found || found->state != from)
      throw Error(ENOENT, fmt::format("job {} has left {}/", id.text(), site().state));
    const JobEvents events(id, tree().root().os().wall_time());
    if (to == kDone) return events.complete();
    return to == kProcessing ? events.claim() : events.requeue();
  });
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

}  // namespace storhfs
