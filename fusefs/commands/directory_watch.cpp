#include "fusefs/commands/directory_watch.h"

#include <algorithm>

#include "engine/collection/version.h"
#include "engine/os/access.h"
#include "engine/util/hash.h"
#include "fusefs/commands/limits.h"

namespace storhfs {
namespace {

/// A log's compaction gives its records another file, and changes none of them.
std::uint64_t watch_stamp(const Collection& collection, FileStat stat) {
  if (collection.stats_from_memory()) stat.inode = 0;
  return stamp_of(stat);
}

/// A watch passes over what its caller may not read.
void unless_denied(FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
  }
}

}  // namespace

DirectoryWatch::DirectoryWatch(Store& store, const std::shared_ptr<WatchedDirectory>& parent,
                               std::string_view name, OnNews on_news)
    : store_(store),
      on_news_(std::move(on_news)),
      watched_(parent ? parent->open_subdirectory(name)
                      : std::make_shared<WatchedDirectory>(store, nullptr, "")) {
  watched_->observe([news = news_, tell = on_news_](const DirectoryChange& change) {
    {
      const Lock lock(news->mutex);
      news->records.insert(change.records.begin(), change.records.end());
      news->all_records =
          news->all_records || change.doubtful || news->records.size() > task_limits::kMostUnreadChanges;
      if (news->all_records) news->records.clear();
      news->subdirectories =
          news->subdirectories || change.any_subdirectory || !change.subdirectories.empty();
    }
    tell();
  });
  const Lock lock(news_->mutex);
  news_->all_records = true;
}

std::shared_ptr<Collection> DirectoryWatch::collection_for(const Caller& caller) {
  const auto site = watched_->site();
  if (!site || !site->state_number()) return nullptr;
  auto collection = watched_->collection();
  require_access(caller, store_.root(), site->collection, R_OK | X_OK);
  if (collection) collection->require_listing(caller);
  return collection;
}

void DirectoryWatch::follow_subdirectories(const Caller& caller) {
  const auto site = watched_->site();
  if (reach_ == Reach::kOwnRecords ||
      !may_access(caller, store_.root(), site ? site->collection : watched_->path(), R_OK | X_OK))
    return;
  // One that is gone stays, for its last records and in case it comes back.
  for (const std::string& name : watched_->subdirectories()) {
    if (!below_.contains(name))
      below_.emplace(name, std::make_unique<DirectoryWatch>(store_, watched_, name, on_news_));
  }
}

void DirectoryWatch::start(const Caller& caller, const std::optional<std::vector<RecordId>>& only) {
  if (only) reach_ = Reach::kOwnRecords;
  {
    const Lock lock(news_->mutex);
    news_->all_records = false;
  }
  if (const auto collection = collection_for(caller)) {
    const WallTime now = store_.os().wall_time();
    const std::vector<RecordId> all = collection->ids().page(std::nullopt, only ? 0 : SIZE_MAX);
    for (const RecordId& id : only ? *only : all) {
      caller.stop_if_interrupted();
      const auto stat = collection->stat(id);
      if (!stat) continue;
      // The next version could have the very same stat.
      const ContentPtr content = stat->is_young(now) ? collection->open(id) : nullptr;
      known_[id] = {watch_stamp(*collection, *stat), content ? strong_hash(content->read_all()) : 0};
    }
  }
  follow_subdirectories(caller);
  for (const auto& below : below_) unless_denied([&] { below.second->start(caller, std::nullopt); });
}

void DirectoryWatch::take_news(const Caller& caller, const std::shared_ptr<Collection>& collection) {
  Lock lock(news_->mutex);
  due_.merge(news_->records);
  news_->records.clear();
  const bool all_records = std::exchange(news_->all_records, false);
  const bool subdirectories = std::exchange(news_->subdirectories, false);
  lock.unlock();
  if (subdirectories) follow_subdirectories(caller);
  if (!all_records) return;
  if (collection)
    std::ranges::copy(collection->ids().page(std::nullopt, SIZE_MAX), std::inserter(due_, due_.end()));
  for (const auto& [id, known] : known_) due_.insert(id);
}

void DirectoryWatch::look_at(const Caller& caller, Collection* collection, const RecordId& id,
                             Report report) {
  const auto known = known_.find(id);
  const bool was_there = known != known_.end();
  const auto stat = collection != nullptr ? collection->stat(id) : std::nullopt;
  ContentPtr content;
  Known now;
  if (collection != nullptr && stat) {
    if (was_there && known->second.digest == 0 && known->second.stamp == watch_stamp(*collection, *stat))
      return;
    collection->require_access(caller, id, R_OK);
    content = collection->open(id);
    if (content) now = {watch_stamp(*collection, content->stat()), strong_hash(content->read_all())};
  }
  const bool is_same = content && was_there && known->second.digest == now.digest;
  if (is_same || (report(watched_->path(), id, content, was_there) && content)) {
    known_[id] = now;
  } else {
    known_.erase(id);
  }
}

std::size_t DirectoryWatch::bytes() const {
  constexpr std::size_t kPerRecord = 64;
  std::size_t total = kPerRecord * (known_.size() + due_.size());
  for (const auto& [name, watch] : below_) total += watch->bytes();
  return total;
}

std::size_t DirectoryWatch::look(const Caller& caller, std::size_t most, Report report) {
  Lock lock(news_->mutex);
  const bool has_news =
      !due_.empty() || !news_->records.empty() || news_->all_records || news_->subdirectories;
  lock.unlock();
  std::size_t count = 0;
  unless_denied([&] {
    const auto collection = has_news ? collection_for(caller) : nullptr;
    if (has_news) take_news(caller, collection);
    for (; count < most && !due_.empty(); ++count) {
      unless_denied([&] { look_at(caller, collection.get(), *due_.begin(), report); });
      due_.erase(due_.begin());  // Only now, since the caller may have been interrupted.
    }
  });
  for (const auto& [name, watch] : below_) count += watch->look(caller, most, report);
  return count;
}

}  // namespace storhfs
