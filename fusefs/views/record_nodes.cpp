#include "fusefs/views/record_nodes.h"

#include "fusefs/views/generated_file.h"
#include "fusefs/views/record_file.h"
#include "fusefs/views/store_directory.h"

namespace storhfs {

RecordNodes::RecordNodes(StoreDirectory& directory)
    : directory_(directory), context_(directory.context()), space_(context_.metadata.new_space()) {}

std::optional<Entry> RecordNodes::lookup(const Caller& caller, const RecordId& id) {
  const auto collection = directory_.folder().collection();
  if (!collection) return std::nullopt;
  collection->require_read(caller, id, F_OK);
  if (contested(id) || !collection->reports_changes(id)) return private_entry(*collection, id);
  return shared_entry(*collection, id, directory_.ttl());
}

std::optional<Entry> RecordNodes::list(Collection& collection, const RecordId& id, bool with_node,
                                       std::optional<Duration> ttl) {
  if (with_node && !contested(id) && collection.reports_changes(id)) {
    try {
      return shared_entry(collection, id, ttl);
    } catch (const Error& error) {
      context_.store.log().write(LogLevel::kDebug, error.what());  // Whoever asks for the record gets it.
    }
  }
  return Entry{.attributes = {directory_.identity().child(id).applied_to({.mode = S_IFREG})}};
}

std::optional<Entry> RecordNodes::shared_entry(Collection& collection, const RecordId& id,
                                               std::optional<Duration> ttl) {
  const std::uint64_t rechecks = rechecks_;
  const auto item = context_.metadata.get({space_, id}, ttl, [&] { return collection.stat(id); });
  if (!item) return std::nullopt;
  const NodeId node = context_.nodes.remember(RecordVersion{directory_.id(), id, item->value});
  Duration valid_for = kUntilInvalidated;
  if (item->expires != kNever)
    valid_for = std::max(Duration::zero(), item->expires - context_.store.os().now());
  // A recheck that began meanwhile may have passed over this node.
  if (rechecks != rechecks_) valid_for = Duration::zero();
  return Entry{node, {directory_.identity().child(id).applied_to(item->value), kUntilInvalidated}, valid_for};
}

std::optional<Entry> RecordNodes::private_entry(Collection& collection, const RecordId& id) {
  std::shared_ptr<Node> file;
  try {
    if (auto content = collection.open(id)) {
      file = std::make_shared<PrivateRecordFile>(directory_.shared(), id, std::move(content));
    }
  } catch (const Error&) {
    if (const auto stat = collection.stat(id)) {
      file =
          std::make_shared<GeneratedFile>(directory_.identity().child(id), *stat, std::current_exception());
    }
  }
  if (!file) return std::nullopt;
  return uncached_entry(context_, file);
}

bool RecordNodes::contested(const RecordId& id) {
  const std::scoped_lock lock(mutex_);
  return !contests_.empty() && contests_.contains(id);
}

bool RecordNodes::is_retry(const Caller& caller, NodeId node, const RecordId& id) {
  const std::scoped_lock lock(mutex_);
  const auto contest = contests_.find(id);
  return contest != contests_.end() && contest->second.sent_back.contains({caller.thread(), node});
}

void RecordNodes::retry_privately(const Caller& caller, NodeId node, const RecordId& id) {
  context_.metadata.invalidate({space_, id});
  std::unique_lock lock(mutex_);
  const auto [contest, begins] = contests_.try_emplace(id);
  contest->second.until = context_.store.os().now() + kContestTime;
  contest->second.sent_back.emplace(caller.thread(), node);
  lock.unlock();
  if (begins) end_contest_when_due(id);
  throw Error(ESTALE, id.file_name() + " needs a private node");
}

void RecordNodes::end_contest_when_due(const RecordId& id) {
  std::unique_lock lock(mutex_);
  const Duration left = contests_.at(id).until - context_.store.os().now();
  if (left <= Duration::zero()) {
    contests_.erase(id);
    lock.unlock();
    context_.invalidations.drop_entry(directory_.id(), id.file_name());  // Frees the last private node.
    return;
  }
  context_.scheduler.after(left, [weak = std::weak_ptr(directory_.shared()), id] {
    if (const auto directory = weak.lock()) directory->records().end_contest_when_due(id);
  });
}

/// Only the name is dropped. Those who have the old node open go on reading the old version.
void RecordNodes::invalidate(const RecordId& id) {
  context_.metadata.invalidate({space_, id});
  context_.nodes.supersede(directory_.id(), id);
  context_.invalidations.drop_entry(directory_.id(), id.file_name());
}

void RecordNodes::recheck(FunctionRef<bool(const RecordId&)> doubtful) {
  context_.metadata.invalidate(space_, doubtful);
  ++rechecks_;
  const auto collection = directory_.folder().collection();
  const auto unchanged = [&](const RecordVersion& version) {
    try {
      const auto stat = collection ? collection->stat(version.id) : std::nullopt;
      return stat && stat->same_version(version.stat);
    } catch (const Error&) {
      return false;
    }
  };
  for (const RecordVersion& version : context_.nodes.current_records(directory_.id(), doubtful)) {
    if (!unchanged(version)) invalidate(version.id);
  }
}

void RecordNodes::apply(const Change& change) {
  for (const RecordId& id : change.records) invalidate(id);
  if (change.doubtful) recheck(change.doubtful);
}

}  // namespace storhfs
