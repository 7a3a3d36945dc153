#include "fusefs/tree/record_nodes.h"

#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/record_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

RecordNodes::RecordNodes(DirectoryNode& directory)
    : directory_(directory), context_(directory.context()), space_(context_.metadata.new_space()) {}

std::optional<Entry> RecordNodes::lookup(const Caller& caller, const RecordId& id) {
  const auto collection = directory_.watched().collection();
  if (!collection) return std::nullopt;
  collection->require_access(caller, id, F_OK);
  if (may_share(*collection, id)) return shared_entry(*collection, id, {directory_.ttl()});
  const auto file = directory_.saves().private_file(id);
  return file ? std::optional(uncached_entry(context_.nodes, file)) : std::nullopt;
}

bool RecordNodes::still_shows(NodeId node, const RecordVersion& version, const FileStat& stat) {
  if (!stat.same_but_for_ctime(version.stat)) return false;
  if (stat.ctime == version.stat.ctime || directory_.watched().polled()) return true;
  // A new link makes no event, and any other change does.
  directory_.watched().catch_up();
  return context_.nodes.is_current(node);
}

bool RecordNodes::is_pending(const RecordId& id) const {
  const Editor* editor = directory_.find_editor();
  return editor != nullptr && editor->pending().find(id);
}

bool RecordNodes::may_share(Collection& collection, const RecordId& id) {
  return !is_pending(id) && !contested(id) && collection.reports_changes(id);
}

std::optional<Entry> RecordNodes::list(Collection& collection, const RecordId& id, bool with_node,
                                       const Freshness& freshness) {
  const Editor* editor = directory_.find_editor();
  if (const auto change = editor != nullptr ? editor->pending().find(id) : std::nullopt) {
    if (!change->content) return std::nullopt;
  } else if (with_node && may_share(collection, id)) {
    try {
      return shared_entry(collection, id, freshness);
    } catch (const Error& error) {
      context_.store.log().write(LogLevel::kDebug, error.what());  // Whoever asks for the record gets it.
    }
  }
  return Entry{.attributes = {directory_.identity().child(id).applied_to({.mode = S_IFREG})}};
}

std::optional<MetadataCache::Cache::Item> RecordNodes::attributes_of(Collection& collection,
                                                                     const RecordId& id,
                                                                     const Freshness& freshness) {
  const auto& ttl = freshness.ttl;
  // A snapshot is mostly read once and dropped, and would only fill the cache.
  if (freshness.use_cache && !collection.stats_from_memory() && !directory_.store().is_snapshot())
    return context_.metadata.get({space_, id}, ttl, [&] { return collection.stat(id); });
  const auto stat = collection.stat(id);
  if (!stat) return std::nullopt;
  return MetadataCache::Cache::Item{*stat, ttl ? context_.store.os().now() + *ttl : kNever};
}

std::optional<Entry> RecordNodes::shared_entry(Collection& collection, const RecordId& id,
                                               const Freshness& freshness) {
  const std::uint64_t changes = changes_;
  const auto item = attributes_of(collection, id, freshness);
  if (!item) return std::nullopt;
  bool superseded = false;
  const NodeId node = context_.nodes.remember(RecordVersion{directory_.id(), id, item->value}, &superseded);
  if (superseded)
    context_.invalidations.drop_entry(directory_.id(), id.file_name());  // In case our reply is lost.
  Duration valid_for = kUntilInvalidated;
  if (item->expires != kNever)
    valid_for = std::max(Duration::zero(), item->expires - context_.store.os().now());
  // A change that came meanwhile may have found no node to drop.
  if (changes != changes_) valid_for = Duration::zero();
  return Entry{node, {directory_.identity().child(id).applied_to(item->value), kUntilInvalidated}, valid_for};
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

std::shared_ptr<void> RecordNodes::contest(const RecordId& id,
                                           std::optional<std::pair<pid_t, NodeId>> sent_back) {
  std::unique_lock lock(mutex_);
  const auto [entry, begins] = contests_.try_emplace(id);
  Contest& contest = entry->second;
  contest.until = context_.store.os().now() + kContestTime;
  if (sent_back) contest.sent_back.insert(*sent_back);
  auto token = contest.token;
  lock.unlock();
  if (begins) end_contest_when_due(id);
  return token;
}

void RecordNodes::retry_privately(const Caller& caller, NodeId node, const RecordId& id) {
  context_.metadata.invalidate({space_, id});
  contest(id, std::pair(caller.thread(), node));
  throw Error(ESTALE, id.file_name() + " needs a private node");
}

void RecordNodes::end_contest_when_due(const RecordId& id) {
  std::unique_lock lock(mutex_);
  const Contest& contest = contests_.at(id);
  const Duration left =
      contest.token.use_count() > 1 ? kContestTime : contest.until - context_.store.os().now();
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
  directory_.field_cache().forget(id);
  context_.metadata.invalidate({space_, id});
  ++changes_;
  // The kernel keeps a name only for the current node.
  if (context_.nodes.supersede(directory_.id(), id))
    context_.invalidations.drop_entry(directory_.id(), id.file_name());
}

void RecordNodes::recheck(FunctionRef<bool(const RecordId&)> doubtful) {
  directory_.field_cache().forget_if(doubtful);
  context_.metadata.invalidate(space_, doubtful);

  ++changes_;
  const auto collection = directory_.watched().collection();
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

void RecordNodes::apply(const DirectoryChange& change) {
  for (const RecordId& id : change.records) invalidate(id);
  if (change.doubtful) recheck(change.doubtful);
  Editor* editor = directory_.find_editor();
  if (editor == nullptr) return;
  for (const RecordId& id : change.records) editor->notice_change(id);
  if (!change.doubtful) return;
  for (const auto& pending :
       editor->pending().select([&](const auto& each) { return change.doubtful(each.id); })) {
    editor->notice_change(pending.id);
  }
}

}  // namespace storhfs
