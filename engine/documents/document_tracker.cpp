#include "engine/documents/document_tracker.h"

#include <algorithm>
#include <cerrno>

#include "engine/os/thread.h"
#include "engine/util/error.h"

namespace storhfs {

DocumentTracker::DocumentTracker(const Source& source, const DocumentPaths& paths,
                                 std::shared_ptr<WatchSet> watches)
    : source_(source), paths_(paths), watches_(std::move(watches)) {
  for_each_bucket(survey({}, Interest::kEntriesOnly),
                  [&](Bucket bucket) { lacks_content_watch_[bucket.number()] = true; });
}

void DocumentTracker::watch_contents(Bucket bucket) {
  if (!lacks_content_watch_[bucket.number()]) return;
  watches_->add(paths_.bucket(bucket));
  lacks_content_watch_[bucket.number()] = false;
}

bool DocumentTracker::watches(Bucket bucket) {
  const Lock lock(mutex_);
  return watched_[bucket.number()];
}

BucketSet DocumentTracker::buckets() {
  const Lock lock(mutex_);
  return watched_;
}

Footprint DocumentTracker::footprint() {
  Footprint sum;
  const Lock lock(mutex_);
  for (const auto& [directory, part] : footprints_) {
    sum.mtime = std::max(sum.mtime, part.mtime);
    sum.blocks += part.blocks;
  }
  return sum;
}

std::optional<FileStat> DocumentTracker::stat(const RecordId& id) {
  const Directory& root = source_.root();
  const std::string path = paths_.record(id);
  watch_contents(id.bucket());
  auto found = watches(id.bucket()) ? root.stat_of_checked_path(path) : root.stat_of(path);
  if (found && !found->is_regular()) found.reset();
  return found;
}

/// Runs `read`, and remembers whether the directory could be read, in place of throwing.
void DocumentTracker::attempt(std::size_t directory, FunctionRef<void()> read) {
  try {
    read();
    const Lock lock(mutex_);
    unreadable_.erase(directory);
  } catch (const Error& error) {
    const Lock lock(mutex_);
    unreadable_[directory] = error.what();
  }
}

void DocumentTracker::measure(std::size_t directory) {
  const auto found = unless_it_fails_with({EACCES}, [&] {
    return source_.root().stat_of(directory == kDataDirectory ? paths_.data()
                                                              : paths_.bucket(Bucket(directory)));
  });
  const Lock lock(mutex_);
  footprints_.erase(directory);
  if (found && found->is_directory()) footprints_[directory] = {found->mtime, found->blocks};
}

/// Brings the watches in line with data/. Returns `suspects` and the buckets that came or went.
BucketSet DocumentTracker::survey(const BucketSet& suspects, Interest interest) {
  const BucketSet before = buckets();
  BucketSet present = before;
  attempt(kDataDirectory, [&] { present = list_buckets(source_.root(), paths_, source_.log()); });
  measure(kDataDirectory);
  const BucketSet stale = (suspects & present) | (before ^ present);
  for_each_bucket(stale, [&](Bucket bucket) {
    if (present[bucket.number()]) {
      watches_->add(paths_.bucket(bucket), interest);
    } else {
      watches_->remove(paths_.bucket(bucket));
    }
    measure(bucket.number());
  });
  const Lock lock(mutex_);
  watched_ = present;
  return stale;
}

std::vector<RecordId> DocumentTracker::list(const BucketSet& buckets) {
  std::vector<RecordId> ids;
  for_each_bucket(buckets, [&](Bucket bucket) {
    attempt(bucket.number(), [&] { list_bucket(source_.root(), paths_, bucket, source_.log(), ids); });
  });
  return ids;
}

IdIndex DocumentTracker::list_all() {
  const BucketSet all = buckets();
  std::vector<IdIndex> parts(all.size());
  in_parallel(source_.os().threads(), all.size(), [&](std::size_t number, std::size_t /*thread*/) {
    if (all[number]) parts[number] = IdIndex(list(BucketSet().set(number)));
  });
  return IdIndex::merging(std::move(parts));
}

void DocumentTracker::load() {
  {
    const Lock lock(update_mutex_);
    listing_ = Listing::kLoading;
  }
  IdIndex index = list_all();  // Without the lock, so that events keep flowing.
  const Lock lock(update_mutex_);
  ids_.assign(std::move(index));
  listing_ = Listing::kLoaded;
  update_ids(std::exchange(changed_while_loading_, {}), std::exchange(stale_while_loading_, {}));
}

LiveIds& DocumentTracker::ids() {
  const Lock load_lock(load_mutex_);
  Lock lock(update_mutex_);
  if (listing_ == Listing::kLoaded) return ids_;
  lock.unlock();
  load();
  // Some filesystems leave out a name that is replaced during the listing; its event puts it back.
  watches_->catch_up();
  return ids_;
}

void DocumentTracker::require_complete_listing() {
  const Lock lock(mutex_);
  if (unreadable_.empty()) return;
  watches_->renew();  // The cause may pass without an event.
  throw Error(EIO, "the listing is incomplete: " + unreadable_.begin()->second);
}

bool DocumentTracker::may_exist(const RecordId& id) {
  try {
    return stat(id).has_value();
  } catch (const Error&) {
    return true;
  }
}

/// Returns whether the listing may be different. What came or went in the stale buckets is added to `found`.
bool DocumentTracker::update_ids(const std::vector<RecordId>& records, const BucketSet& stale,
                                 std::vector<RecordId>* found) {
  if (listing_ == Listing::kLoading) {
    changed_while_loading_.insert(changed_while_loading_.end(), records.begin(), records.end());
    stale_while_loading_ |= stale;
  }
  if (listing_ != Listing::kLoaded) return !records.empty();

  // The disk decides, not the event: it may be out of date, or older than the first listing.
  bool changed = false;
  for (const RecordId& id : records) changed |= ids_.set(id, may_exist(id));
  if (stale.none()) return changed;

  std::vector<RecordId> listed = list(stale);
  sort_unique(listed);
  const auto known = ids_.select([&](const RecordId& id) { return stale[id.bucket().number()]; });
  std::vector<RecordId> differing;
  std::ranges::set_symmetric_difference(listed, known, std::back_inserter(differing));
  for (const RecordId& id : differing) {
    changed |= ids_.set(id, std::ranges::binary_search(listed, id) || may_exist(id));
  }
  if (found != nullptr) *found = merged_ids(*found, differing);
  return changed;
}

bool DocumentTracker::refresh(const RecordId& id) {
  const Lock lock(update_mutex_);
  return update_ids({id}, {});
}

DirectoryChange DocumentTracker::absorb(std::span<const WatchEvent> events) {
  DirectoryChange change;
  std::vector<RecordId> entries;
  BucketSet stale;
  BucketSet touched;
  bool must_survey = false;
  for (const WatchEvent& event : events) {
    if (event.path == paths_.collection()) {
      if (event.name == layout::kData) stale.set();
      must_survey = must_survey || event.name == layout::kData;
    } else if (event.path == paths_.data()) {
      if (const auto bucket = Bucket::parse(event.name)) stale.set(bucket->number());
      must_survey = true;
    } else if (const auto bucket = Bucket::parse(base_name(event.path))) {
      if (event.kind == WatchEvent::Kind::kUnknown) stale.set(bucket->number());
      const auto id = record_in(*bucket, event.name);
      if (!id) continue;
      change.records.push_back(*id);
      if (event.kind != WatchEvent::Kind::kEntry) continue;
      entries.push_back(*id);
      touched.set(bucket->number());
    }
  }
  sort_unique(change.records);
  sort_unique(entries);

  const BucketSet watched_before = buckets();
  if (must_survey) stale = survey(stale, Interest::kEverything);
  for_each_bucket(must_survey ? touched : touched | stale, [&](Bucket bucket) { measure(bucket.number()); });
  if (const BucketSet doubtful = stale & watched_before; doubtful.any()) {
    change.doubtful = [doubtful](const RecordId& id) { return doubtful[id.bucket().number()]; };
  }
  change.attributes = must_survey || stale.any();

  const auto unreadable = [&] {
    const Lock lock(mutex_);
    return unreadable_.size();
  };
  const std::size_t unreadable_before = unreadable();
  const Lock lock(update_mutex_);
  // A new bucket's first records come before its watch does, and so raise no event.
  change.listing = update_ids(entries, stale, &change.records) || unreadable() != unreadable_before;
  return change;
}

}  // namespace storhfs
