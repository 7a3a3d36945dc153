#include "engine/bulk/restore/restore_writer.h"

#include <algorithm>
#include <thread>

#include "engine/bulk/restore/unfinished_queues.h"
#include "engine/collection/discreet_reason.h"
#include "engine/durable/state_directory.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr std::size_t kSmallestBatch = 50;
constexpr std::size_t kLargestLiveBatch = 400;
constexpr std::size_t kNewRootBatch = 4000;
constexpr Duration kFairHold = std::chrono::milliseconds(80);

constexpr Duration kTurnOfOthers = std::chrono::milliseconds(5);

bool is_empty_store(const Directory& root) {
  return std::ranges::all_of(root.names(""), [](const std::string& name) {
    return name == StateDirectory::kName || name == "lost+found";
  });
}

/// The first check replays a ledger, or reads a unique range index. The application need not wait for that.
void read_ahead(CollectionWriter& engine, const Mutation& mutation) {
  engine.require_sound();
  if (const auto* put = std::get_if<Put>(&mutation.action))
    std::ignore = engine.check(mutation.id, put->bytes);
}

/// For a new directory: the application's, like its parent, but no more open than its copy.
Ownership like_parent(const Caller& caller, const Ownership& parent, const Ownership& copied) {
  const auto& groups = caller.groups();
  const bool is_in_group =
      caller.gid() == copied.gid || (groups && std::ranges::count(*groups, copied.gid) > 0);
  if (copied.uid == parent.uid && (caller.uid() == 0 || is_in_group)) return copied;
  return {parent.uid, parent.gid, parent.mode & (copied.mode | S_ISGID | S_ISVTX), parent.acl};
}

/// A copy that another user has made is all theirs, and with that owner it could lock the application out.
bool may_keep_owners(const Caller& caller, const Directory& root, const std::string& path,
                     const RestoreSource& source) {
  if (caller.uid() != 0 || ::geteuid() != 0) return false;
  const uid_t owner =
      root.open_directory(root.find_directory(path) ? path : std::string(parent_path(path))).stat().uid;
  return owner == 0 || owner == source.directories().at("").owner.uid;
}

}  // namespace

RestoreWriter::RestoreWriter(const Caller& caller, RestoreTarget& target, const RestoreSource& source,
                             const RestoreRequest& request, const RestorePlan& plan, Setting setting)
    : target_(target),
      source_(source),
      request_(request),
      setting_(setting),
      operation_(Operation::start(root().os().wall_time(), caller.uid(), "storhfs restore")),
      keeps_owners_(may_keep_owners(caller, root(), request.path, source)),
      batch_size_(setting == Setting::kNewRoot ? kNewRootBatch : kSmallestBatch) {
  for (const DirectoryPlan& directory : plan.directories) {
    if (directory.is_new || directory.first_description) steps_.push_back({Work::kPrepare, &directory});
    if (const auto& site = directory.site;
        site && site->engine == Engine::kQueue && directory.source != nullptr)
      queues_.insert(site->collection);
    if (!directory.removals.empty()) steps_.push_back({Work::kRemove, &directory});
    if (!directory.writes.empty()) steps_.push_back({Work::kWrite, &directory});
    if (directory.last_description || (setting == Setting::kNewRoot && directory.first_description))
      steps_.push_back({Work::kDescribe, &directory});
  }
  // Inner directories go first.
  const std::size_t others = steps_.size();
  for (const DirectoryPlan& directory : plan.directories) {
    if (directory.is_to_go())
      steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(others), {Work::kDissolve, &directory});
  }
  if (keeps_owners_ && request.path.empty() && is_empty_store(root()))
    source.directories().at("").owner.give_to(root(), 0);
  if (steps_.empty()) {
    finish();
    return;
  }
  // A second run knows a new ROOT by its state directory.
  if (setting == Setting::kNewRoot) std::ignore = StateDirectory(target.store().tree()).directory("");
  // Or the first commit would write out the source's copy too, under the lock.
  root().open_directory("", O_RDONLY).sync_filesystem();
}

void RestoreWriter::finish() const {
  for (const std::string& queue : queues_) UnfinishedQueues(target_.store().tree()).remove(queue);
}

void RestoreWriter::make_directory(const Caller& caller, const std::string& path, const Ownership& copied) {
  if (root().find_directory(path)) return;
  const std::string parent(parent_path(path));

  require_write_in(caller, root(), parent);
  const Directory above = root().open_directory(parent, O_RDONLY);
  Ownership owner = keeps_owners_ ? copied : like_parent(caller, Ownership::of(above), copied);
  owner.mode |= S_IRWXU;
  target_.store().tree().make_directory(above, std::string(base_name(path)), owner);
  target_.announce(parent, {});
}

AttributeChange RestoreWriter::attributes_of_new(const RecordImage& copy) const {
  AttributeChange attributes{.mode = (copy.owner.mode & ACCESSPERMS) | S_IRUSR | S_IWUSR};
  if (!copy.owner.acl.empty()) attributes.acl = copy.owner.acl;
  if (keeps_owners_)
    attributes.add({.mode = copy.owner.mode & ACCESSPERMS, .uid = copy.owner.uid, .gid = copy.owner.gid});
  return attributes;
}

void RestoreWriter::describe(const Caller& caller, const DirectoryPlan& directory,
                             const Description& description) {
  const auto& copy = directory.source->description;
  target_.writer(directory.path)
      .describe(caller, description, directory.is_new && copy ? attributes_of_new(*copy) : AttributeChange(),
                {operation_});
  target_.announce(directory.path, {});
}

void RestoreWriter::prepare(const Caller& caller, const DirectoryPlan& directory) {
  if (directory.site && !directory.site->state.empty()) return;
  make_directory(caller, directory.path, directory.source->owner);
  if (const auto& description = directory.first_description)
    describe(caller, directory,
             setting_ == Setting::kNewRoot ? Description{description->engine} : *description);
}

std::vector<Mutation> RestoreWriter::next_mutations(const Step& step) const {
  const std::size_t most_bytes = batch_size_ * (std::size_t{8} << 10U);
  const DirectoryPlan& directory = *step.directory;
  std::vector<Mutation> mutations;
  if (step.work == Work::kRemove) {
    for (const RecordId& id : std::span(directory.removals).subspan(step.done)) {
      if (mutations.size() == batch_size_) break;
      mutations.push_back({id, Remove{}, Expected::anything(), {operation_}});
    }
    return mutations;
  }
  std::size_t bytes = 0;
  for (const DirectoryPlan::Write& write : std::span(directory.writes).subspan(step.done)) {
    const RecordImage copy = source_.read(*write.record);
    Put put = put_of_copy(copy.bytes, request_);
    if (write.is_new) put.attributes = attributes_of_new(copy);
    // Elsewhere an old mtime could hide the change from storh's cache, or from the next backup.
    if (directory.is_new) put.attributes.mtime = copy.mtime;
    bytes += put.bytes.size();
    mutations.push_back({write.record->id, std::move(put), Expected::anything(), {operation_}});
    if (!write.needs_next && (mutations.size() >= batch_size_ || bytes >= most_bytes)) break;
  }
  return mutations;
}

void RestoreWriter::commit(const Caller& caller, Step& step, Remarks& remarks) {
  const DirectoryPlan& directory = *step.directory;
  if (const auto& site = directory.site;
      site && site->engine == Engine::kQueue && step.work == Work::kWrite && step.done == 0)
    UnfinishedQueues(target_.store().tree()).add(site->collection);
  DirectoryWriter& writer = target_.writer(directory.path);
  const std::vector<Mutation> mutations = next_mutations(step);
  std::vector<RecordId> ids;
  std::ranges::transform(mutations, std::back_inserter(ids), &Mutation::id);
  const bool swaps = step.work == Work::kWrite &&
                     std::ranges::any_of(std::span(directory.writes).subspan(step.done, ids.size()),
                                         &DirectoryPlan::Write::needs_next);
  if (!directory.is_new) read_ahead(*writer.current(), mutations.front());
  // A waiting application gets the lock only if it wakes before we take it again.
  if (setting_ == Setting::kLive) std::this_thread::sleep_until(released_ + kTurnOfOthers);

  std::vector<Outcome> outcomes;
  try {
    const CallerWithLock holder(caller, writer.lock(caller));
    const Instant began = root().os().now();
    target_.make_way(holder, directory.path, ids);
    outcomes =
        writer.commit(holder, mutations, swaps ? AfterRefusal::kJudgeTheRestAgain : AfterRefusal::kGoOn);
    released_ = root().os().now();
    if (setting_ == Setting::kLive)
      batch_size_ = std::clamp(released_ - began < kFairHold ? batch_size_ * 5 / 4 : batch_size_ / 2,
                               kSmallestBatch, kLargestLiveBatch);
  } catch (const Error&) {
    target_.announce(directory.path, ids);  // Each record may be old or new.
    throw;
  }
  target_.announce(directory.path, ids);
  std::exception_ptr failure;
  for (std::size_t number = 0; number < ids.size(); ++number, ++step.done) {
    try {
      require_success(outcomes[number]);
      if (!std::holds_alternative<Applied>(outcomes[number])) continue;
      if (step.work == Work::kRemove) {
        ++counts_.removed;
      } else {
        ++(directory.writes[step.done].is_new ? counts_.added : counts_.changed);
      }
      if (const std::string& reason = std::get<Applied>(outcomes[number]).unrecorded_because; !reason.empty())
        remarks.warnings.push_back(
            {join_path(directory.path, ids[number].file_name()), "removed for good: " + reason});
    } catch (const ContentError& error) {
      remarks.problems.push_back(
          RestoreProblem::of(caller, root(), join_path(directory.path, ids[number].file_name()), error));
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void RestoreWriter::dissolve(const Caller& caller, const DirectoryPlan& directory, Remarks& remarks) {
  const std::string parent(parent_path(directory.path));
  try {
    target_.writer(directory.path).dissolve(caller, {operation_});
    const Directory above = root().open_directory(parent, O_RDONLY);
    above.remove_directory(std::string(base_name(directory.path)));
    above.sync();
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    remarks.warnings.push_back(
        {directory.path, "it stays, although the source lacks it: " + reason_for(caller, root(), error)});
  }
  target_.announce(parent, {});
}

RestoreWriter::Remarks RestoreWriter::step(const Caller& caller) {
  Step& step = steps_.front();
  const DirectoryPlan& directory = *step.directory;
  Remarks remarks;
  switch (step.work) {
    case Work::kPrepare:
      prepare(caller, directory);
      break;
    case Work::kRemove:
    case Work::kWrite:
      commit(caller, step, remarks);
      if (step.done < (step.work == Work::kRemove ? directory.removals.size() : directory.writes.size()))
        return remarks;
      break;
    case Work::kDescribe:
      describe(caller, directory,
               directory.last_description.value_or(directory.first_description.value_or(Description())));
      break;
    case Work::kDissolve:
      dissolve(caller, directory, remarks);
  }
  steps_.pop_front();
  if (steps_.empty()) finish();
  return remarks;
}

}  // namespace storhfs
