#include "fusefs/tree/record_nodes.h"

#include "fusefs/tree/limits.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

RecordNodes::RecordNodes(StoreDirectory& directory)
    : directory_(directory),
      volume_(directory.volume()),
      metadata_(volume_.caches.metadata),
      space_(metadata_ != nullptr ? metadata_->new_space() : MetadataCache::Space()) {}

std::optional<Entry> RecordNodes::lookup(const Caller& caller, const RecordId& id, const Showing& showing,
                                         PrivateEntry private_entry) {
  const auto collection = directory_.watched().collection();
  if (!collection) return std::nullopt;
  collection->require_access(caller, id, F_OK);
  auto entry = may_share(*collection, id, caller.thread())
                   ? shared_entry(*collection, id, showing, {directory_.ttl()}, private_entry)
                   : private_entry();
  // A late description may have taken the record to another engine meanwhile.
  return entry || directory_.watched().collection() == collection
             ? entry
             : lookup(caller, id, showing, private_entry);
}

MetadataCache::Space RecordNodes::space_of(const Presentation& presentation) {
  const Lock lock(mutex_);
  for (const auto& [known, space] : presented_spaces_) {
    if (known == presentation) return space;
  }
  if (presented_spaces_.size() == tree_limits::kMostPresentations) presented_spaces_.pop_front();
  return presented_spaces_.emplace_back(presentation, metadata_->new_space()).second;
}

std::vector<MetadataCache::Space> RecordNodes::presented_spaces() {
  std::vector<MetadataCache::Space> spaces;
  const Lock lock(mutex_);
  spaces.reserve(presented_spaces_.size());
  for (const auto& [presentation, space] : presented_spaces_) spaces.push_back(space);
  return spaces;
}

ContentPtr RecordNodes::content_of(NodeId node, const RecordVersion& version,
                                   const Presentation& presentation, Collection& collection) {
  ContentPtr cached = volume_.kernel.contents.find(node);
  if (cached && !cached->stat().same_bytes(version.stat)) cached = nullptr;  // The node was restated.
  // On shared storage only an open is sure to ask the server.
  if (cached && !directory_.watched().polled()) {
    const auto stat = collection.latest_stat(version.id);
    return stat && still_shows(node, version, presentation, *stat) ? cached : nullptr;
  }
  const ContentPtr stored = collection.hold(version.id);
  if (!stored || !still_shows(node, version, presentation, stored->stat())) return nullptr;
  if (cached) return cached;
  const ContentPtr shown = presentation.content_of(stored);
  return shown && shown->stat().size == version.stat.size ? volume_.kernel.contents.offer(node, shown)
                                                          : nullptr;
}

bool RecordNodes::still_shows(NodeId node, const RecordVersion& version, const Presentation& presentation,
                              FileStat stat) {
  if (!presentation.is_as_stored()) stat.size = version.stat.size;
  if (!stat.same_but_for_ctime(version.stat)) return false;
  if (stat.ctime == version.stat.ctime) return true;
  // A snapshot's new link cannot be told from a rewrite. An open can be sent back, but a read would fail.
  if (directory_.watched().polled()) return !volume_.kernel.sees_opens;
  // A new link makes no event, and any other change does.
  directory_.watched().catch_up();
  return volume_.kernel.nodes.is_current(node);
}

bool RecordNodes::is_pending(const RecordId& id) const {
  return directory_.overlaid(nullptr).how_shown(id) != OverlaidRecords::Shown::kAsStored;
}

bool RecordNodes::may_share(Collection& collection, const RecordId& id, pid_t looker) {
  return !is_kept_private(id, looker) && !is_pending(id) && collection.reports_changes(id);
}

RecordNodes::Freshness RecordNodes::freshness_for(std::size_t records) const {
  const auto ttl = directory_.ttl();
  return {ttl, metadata_ != nullptr && metadata_->could_keep(records), !ttl};
}

Entry RecordNodes::name_alone(const RecordId& id, const Presentation& presentation) const {
  return {
      .attributes = {.stat = {.inode = directory_.identity_of(id, presentation).inode(), .mode = S_IFREG}}};
}

std::optional<Entry> RecordNodes::list(Collection& collection, const RecordId& id, const Showing& showing,
                                       bool with_node, const Freshness& freshness) {
  if (directory_.overlaid(&collection).how_shown(id) == OverlaidRecords::Shown::kPendingRemoval)
    return std::nullopt;
  const auto unshared = [&] { return std::optional(name_alone(id, showing.presentation)); };
  if (with_node &&
      !(freshness.names_last && volume_.kernel.nodes.has_current(directory_.id(), id, showing.view)) &&
      may_share(collection, id)) {
    try {
      return shared_entry(collection, id, showing, freshness, unshared);
    } catch (const Error& error) {
      volume_.store.log().write(LogLevel::kDebug, error.what());  // Whoever asks for the record gets it.
    }
  }
  return unshared();
}

std::optional<MetadataCache::Cache::Item> RecordNodes::attributes_of(Collection& collection,
                                                                     const RecordId& id,
                                                                     const Presentation& presentation,
                                                                     const Freshness& freshness) {
  const auto& ttl = freshness.ttl;
  const bool as_stored = presentation.is_as_stored();
  const auto read = [&] {
    return as_stored ? collection.stat(id) : stat_if_any(presentation.content_of(collection.open(id)));
  };
  if (freshness.use_cache && !(as_stored && collection.stats_from_memory()) && metadata_ != nullptr)
    return metadata_->get({as_stored ? space_ : space_of(presentation), id}, ttl, read);
  const auto stat = read();
  if (!stat) return std::nullopt;
  return MetadataCache::Cache::Item{*stat, ttl ? volume_.store.os().now() + *ttl : kNever};
}

std::optional<Entry> RecordNodes::shared_entry(Collection& collection, const RecordId& id,
                                               const Showing& showing, const Freshness& freshness,
                                               PrivateEntry unshared) {
  const std::uint64_t changes = changes_;
  const WallTime began = volume_.store.os().wall_time();
  std::optional<MetadataCache::Cache::Item> item;
  try {
    item = attributes_of(collection, id, showing.presentation, freshness);
  } catch (const Error&) {
    if (showing.presentation.is_as_stored()) throw;
    return unshared();  // That node keeps the failure for its open.
  }
  if (!item) return std::nullopt;
  volume_.store.os().reach(Point::kRecordFound);
  // Polling goes by stat alone.
  if (item->value.is_young(began) && !collection.stats_from_memory() && directory_.watched().polled()) {
    forget_attributes(id);
    return unshared();
  }
  bool superseded = false;
  const RecordVersion version{directory_.id(), id, item->value, showing.view};
  const NodeId node = volume_.kernel.nodes.remember(version, &superseded);
  if (superseded) drop_name(version.shown_in(), id);  // In case our reply is lost.
  Duration valid_for = kUntilInvalidated;
  if (item->expires != kNever)
    valid_for = std::max(Duration::zero(), item->expires - volume_.store.os().now());
  // A change that came meanwhile may have found no node to drop.
  if (changes != changes_) valid_for = Duration::zero();
  return Entry{node,
               {directory_.identity_of(id, showing.presentation).applied_to(item->value), kUntilInvalidated},
               valid_for};
}

bool RecordNodes::is_kept_private(const RecordId& id, pid_t looker) {
  const Lock lock(mutex_);
  const auto period = private_periods_.empty() ? private_periods_.end() : private_periods_.find(id);
  if (period == private_periods_.end()) return false;
  std::erase_if(period->second.sent_back, [&](const auto& sent) { return sent.first == looker; });
  return true;
}

void RecordNodes::set_stand_in(NodeId node, const std::shared_ptr<PrivateFile>& file) {
  const Lock lock(mutex_);
  sweeper_.sweep_expired(stand_ins_);
  stand_ins_[node] = file;
}

std::shared_ptr<PrivateFile> RecordNodes::stand_in(NodeId node) {
  const Lock lock(mutex_);
  const auto found = stand_ins_.find(node);
  return found == stand_ins_.end() ? nullptr : found->second.lock();
}

void RecordNodes::restate(NodeId node, const RecordId& id, const FileStat& stat) {
  if (volume_.kernel.nodes.is_current(node)) invalidate(id);
  volume_.kernel.nodes.restate(node, stat);
  volume_.kernel.invalidations.drop_attributes(
      node);  // The kernel drops the pages when it sees the new mtime.
}

void RecordNodes::forget_attributes(const RecordId& id) {
  if (metadata_ == nullptr) return;
  metadata_->invalidate({space_, id});
  for (const MetadataCache::Space space : presented_spaces()) metadata_->invalidate({space, id});
}

bool RecordNodes::take_retry(const Caller& caller, NodeId node, const RecordId& id) {
  const Lock lock(mutex_);
  const auto period = private_periods_.find(id);
  return period != private_periods_.end() && period->second.sent_back.erase({caller.thread(), node}) > 0;
}

void RecordNodes::expect_retry(const Caller& caller, NodeId node, const RecordId& id) {
  prolong_private_period(id, std::pair(caller.thread(), node));
}

std::shared_ptr<void> RecordNodes::prolong_private_period(const RecordId& id,
                                                          std::optional<std::pair<pid_t, NodeId>> sent_back) {
  Lock lock(mutex_);
  const auto [entry, begins] = private_periods_.try_emplace(id);
  PrivatePeriod& period = entry->second;
  period.until = volume_.store.os().now() + tree_limits::kPrivateTime;
  if (sent_back) period.sent_back.insert(*sent_back);
  auto token = period.token;
  lock.unlock();
  if (begins) share_again_when_due(id);
  return token;
}

void RecordNodes::retry_privately(const Caller& caller, NodeId node, const RecordId& id) {
  forget_attributes(id);
  expect_retry(caller, node, id);
  throw Error(ESTALE, id.file_name() + " needs a private node");
}

void RecordNodes::share_again_when_due(const RecordId& id) {
  Lock lock(mutex_);
  const PrivatePeriod& period = private_periods_.at(id);
  const Duration left =
      period.token.use_count() > 1 ? tree_limits::kPrivateTime : period.until - volume_.store.os().now();
  if (left <= Duration::zero()) {
    private_periods_.erase(id);
    lock.unlock();
    volume_.kernel.invalidations.drop_entry(directory_.id(), id.file_name());  // Frees the last private node.
    return;
  }
  volume_.scheduler.after(left, [this, directory = directory_.weak_from_this(), id] {
    if (const auto alive = directory.lock()) share_again_when_due(id);
  });
}

/// Only the name is dropped. Those who have the old node open go on reading the old version.
void RecordNodes::invalidate(const RecordId& id) {
  field_cache_->forget(id);
  forget_attributes(id);
  ++changes_;
  // The kernel keeps a name only for the current node.
  for (const NodeId shown_in : volume_.kernel.nodes.supersede(directory_.id(), id)) drop_name(shown_in, id);
}

void RecordNodes::drop_name(NodeId shown_in, const RecordId& id) {
  if (const auto directory = volume_.kernel.nodes.find_directory(shown_in))
    volume_.kernel.invalidations.drop_entry(shown_in, directory->record_name(id));
}

void RecordNodes::recheck(FunctionRef<bool(const RecordId&)> doubtful) {
  field_cache_->forget_if(doubtful);
  if (metadata_ != nullptr) metadata_->invalidate(space_, doubtful);
  for (const MetadataCache::Space space : presented_spaces()) metadata_->invalidate(space, doubtful);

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
  for (const RecordVersion& version : volume_.kernel.nodes.current_records(directory_.id(), doubtful)) {
    if (!unchanged(version)) invalidate(version.id);
  }
}

void RecordNodes::apply(const DirectoryChange& change) {
  for (const RecordId& id : change.records) invalidate(id);
  if (change.doubtful) recheck(change.doubtful);
}

}  // namespace storhfs
